"""Web servers on loopback for a sandbox to reach: files, a package index, a registry and a git repository."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.workspace import git


class Site(ThreadingHTTPServer):
    """It serves a folder, and /echo (the request's headers and body) and /redirect?to=URL."""

    request_queue_size = 1024

    def __init__(self, folder, authority=None, name="localhost"):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.name, self.requests = folder, name, []
        self.place = f"{name}:{self.server_port}"
        self.url = f"{'https' if authority else 'http'}://{self.place}"
        if authority:
            context = authority.server_context(name)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up."""

    def seen(self, header):
        return [headers[header] for _, headers in self.requests]

    def put(self, path, data):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(data)

    def add_wheel(self, name):
        packed, info = io.BytesIO(), f"{name}-1.0.dist-info"
        with zipfile.ZipFile(packed, "w") as wheel:
            wheel.writestr(f"{name}.py", "print('from the index')")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        file = f"{name}-1.0-py3-none-any.whl"
        self.put(f"files/{file}", packed.getvalue())
        self.put(f"simple/{name}/index.html", f'<a href="/files/{file}">{file}</a>'.encode())

    def add_npm_package(self, name):
        packed, about = io.BytesIO(), {"name": name, "version": "1.0.0"}
        with tarfile.open(fileobj=packed, mode="w:gz") as tar:
            for path, text in {
                "package.json": json.dumps(about),
                "index.js": "console.log('from the registry')",
            }.items():
                entry = tarfile.TarInfo(f"package/{path}")
                entry.size = len(text)
                tar.addfile(entry, io.BytesIO(text.encode()))
        self.put(f"files/{name}.tgz", packed.getvalue())
        dist = {
            "tarball": f"{self.url}/files/{name}.tgz",
            "shasum": hashlib.sha1(packed.getvalue()).hexdigest(),
        }
        versions = {"1.0.0": about | {"dist": dist}}
        self.put(
            f"npm/{name}",
            json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": versions}).encode(),
        )

    def add_repository(self, upstream):
        git(self.folder, "clone", "-q", "--bare", upstream.url, "app.git")
        git(self.folder / "app.git", "update-server-info")


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        url = urlsplit(self.path)
        if url.path == "/redirect":
            self._answer(302, b"", Location=parse_qs(url.query)["to"][0])
        elif url.path == "/echo":
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            self._answer(200, self.headers.as_bytes() + body, Heard=self.headers.get("authorization", "-"))
        elif self.headers["authorization"] is None and url.path.startswith("/private/"):
            self._answer(401, b"", **{"WWW-Authenticate": 'Basic realm="site"'})
        else:
            self.path = self.path.removeprefix("/private")
            super().do_GET()

    do_POST = do_TRACE = do_GET

    def _answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)
