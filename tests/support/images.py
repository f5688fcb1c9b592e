"""Images made of this machine's programs, and a real registry on loopback to serve them."""

import atexit
import gzip
import io
import json
import re
import shutil
import socket
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path

import httpx2

from reconciler.resources.images import ImageName
from reconciler.sandbox.images.pulling import ARCHITECTURE, Pull
from reconciler.sandbox.images.store import ImageStore
from tests.support.gitea import SUPERVISOR, eventually
from tests.support.programs import require

OCI = "application/vnd.oci.image"
LOGIN = ("tester", "not-a-secret")
_HTPASSWD = "tester:$2b$04$x2nOcKKG6JhWhtYizUd/guUJOR5P6KW35Hm9AkvXHn9G8AMMjVDh6"
ENV = ["PATH=/opt/tools/bin:/usr/bin:/bin:.", "FROM_THE_IMAGE=yes", "HOME=/root", "GOPATH=/go"]
DISTRIBUTIONS_ENV = [
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "LANG=C.UTF-8",
    "SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt",
    "LD_LIBRARY_PATH=/usr/local/lib",
    "PYTHONHOME=/opt/tool",
]


def link(target, kind=tarfile.SYMTYPE):
    entry = tarfile.TarInfo()
    entry.type, entry.linkname = kind, str(target)
    return entry


def empty(mode, kind=tarfile.DIRTYPE, owner=0):
    entry = tarfile.TarInfo()
    entry.type, entry.mode, entry.uid, entry.gid = kind, mode, owner, owner
    return entry


def layer(files):
    """Each is text, a file or folder of the host's, or a `link`. Text is executable, and setuid."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", dereference=True) as archive:
        for name, content in files.items():
            if isinstance(content, Path):
                archive.add(content, name, recursive=False)
            elif isinstance(content, tarfile.TarInfo):
                archive.addfile(content.replace(name=name))
            else:
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode = len(content.encode()), 0o4755
                archive.addfile(entry, io.BytesIO(content.encode()))
    return buffer.getvalue()


@cache
def bare():
    """A shell and a program of its own, with no C library, Python, git or bash."""
    return layer(
        {
            "usr/bin/busybox": Path(require("busybox")),
            "bin": link("usr/bin"),
            **{f"usr/bin/{name}": link("/bin/busybox") for name in ("sh", "cat", "ls", "id", "env")},
            "opt/tools/bin/answer": "#!/bin/sh\necho 42",
            "etc/passwd": "root:x:0:0::/root:/bin/sh\ndaemon:x:1:1::/:/bin/false\n",
            **{f"{folder}/kept": "" for folder in ("root", "home", "tmp", "var/lib")},
        }
    )


@cache
def toolchain():
    """What the sandbox's contract tests run."""
    names = ["curl", "flock", "setsid", "sleep", "head", "cmp", "ln", "mkdir", "printenv", "grep"]
    programs = [Path(require(name)) for name in names] + [Path(require("/usr/bin/python3"))]
    asked = """
import argparse, encodings.idna, http.server, os, runpy, sys, tempfile
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", None) or os.path.dirname(os.__file__) + "/lib-dynload")
"""
    said = subprocess.run([programs[-1], "-ISc", asked], capture_output=True, text=True, check=True).stdout
    modules = [Path(line) for line in said.splitlines()]
    binaries = [*programs, *(module for module in modules if module.suffix == ".so")]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=True).stdout
    files = {f"usr/bin/{program.name}": program for program in programs}
    return layer(
        files | {str(file)[1:]: Path(file) for file in (*modules, *re.findall(r"(/\S+) \(0x", linked))}
    )


@cache
def distribution():
    """Layers laid out as Debian's and Fedora's are, with this machine's C library."""
    programs = [Path(require(name)) for name in ("bash", "cat", "curl", "id", "ls")]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    libraries = {path.removeprefix("/usr"): Path(path) for path in re.findall(r"(/\S+) \(0x", linked)}
    base = {
        "./": empty(0o755),
        **{name: link(f"usr/{name}") for name in ("bin", "sbin", "lib", "lib64")},
        **{name: empty(0o755) for name in ("dev", "home", "run", "sys", "usr/sbin", "usr/local/bin")},
        **{name: empty(0o555) for name in ("boot", "proc", "usr/bin", "usr/lib")},
        **{name: empty(0o1777) for name in ("tmp", "var/tmp", "run/lock")},
        "root": empty(0o550),
        "dev/null": empty(0o666, tarfile.CHRTYPE),
        **{f"usr/bin/{program.name}": program for program in programs},
        **{f"usr{path}": library for path, library in libraries.items()},
        "usr/bin/sh": link("bash"),
        "usr/bin/same-as-ls": link("usr/bin/ls", tarfile.LNKTYPE),
        "usr/lib/os-release": "ID=tiny\n",
        "etc/os-release": link("../usr/lib/os-release"),
        "etc/alternatives/pager.txt": link("/etc/os-release"),
        "etc/mtab": link("/proc/self/mounts"),
        "etc/resolv.conf": link("../run/systemd/resolve/stub-resolv.conf"),
        "etc/passwd": "root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534::/:/usr/sbin/nologin\n",
        "etc/shadow": empty(0, tarfile.REGTYPE),
        "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
        "etc/profile": "PATH=/nowhere\n",
        "etc/motd": "removed by a later layer",
        "etc/ssl/certs/ca-certificates.crt": "",
        "etc/ssl/private": empty(0o700),
        "var/run": link("/run"),
        "var/cache/apt/old": "",
    }
    added = {
        "etc/passwd": base["etc/passwd"] + "node:x:4321:4321::/home/node:/bin/bash\n",
        "home/node": empty(0o700, owner=4321),
        "opt/tool": "",
        "opt/build-files/large": "",
    }
    cleaned = {"etc/.wh.motd": "", "opt/.wh.build-files": "", "var/cache/apt/.wh..wh..opq": ""}
    return layer(base), layer(added), layer(cleaned | {"var/cache/apt/new": ""})


def digest_of(data):
    return f"sha256:{sha256(data).hexdigest()}"


class Registry:
    def __init__(self, private=False):
        for program in ("bwrap", "skopeo", "umoci", "docker-registry"):
            require(program)
        self.folder = Path(tempfile.mkdtemp(prefix="registry-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.host = f"127.0.0.1:{probe.getsockname()[1]}"
        config = {
            "version": "0.1",
            "log": {"level": "error", "accesslog": {"disabled": True}},
            "storage": {"filesystem": {"rootdirectory": str(self.folder)}},
            "http": {"addr": self.host},
        }
        if private:
            (self.folder / "htpasswd").write_text(_HTPASSWD)
            config["auth"] = {"htpasswd": {"realm": "tests", "path": str(self.folder / "htpasswd")}}
        (self.folder / "config.yml").write_text(json.dumps(config))
        command = ["sh", "-c", SUPERVISOR, "sh", "docker-registry", "serve", self.folder / "config.yml"]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._http = httpx2.Client(base_url=f"http://{self.host}/v2", auth=LOGIN, trust_env=False, timeout=60)
        eventually(self._is_up, "the registry to start")

    def _is_up(self):
        try:
            return self._http.get("/").is_success
        except httpx2.TransportError:
            return False

    def close(self):
        self._http.close()
        self._server.communicate()
        shutil.rmtree(self.folder)

    def _blob(self, data, kind):
        upload = httpx2.URL(self._http.post("/tools/blobs/uploads/").headers["location"])
        self._http.put(upload.copy_add_param("digest", digest_of(data)), content=data).raise_for_status()
        return {"mediaType": kind, "digest": digest_of(data), "size": len(data)}

    def _manifest(self, kind, **fields):
        data = json.dumps({"schemaVersion": 2, "mediaType": kind, **fields}).encode()
        path = f"/tools/manifests/{digest_of(data)}"
        self._http.put(path, content=data, headers={"content-type": kind}).raise_for_status()
        return f"{self.host}/tools@{digest_of(data)}"

    def push(self, *layers, env=ENV, architecture=ARCHITECTURE, docker=False):
        """Returns its name. With `docker`, in Docker's format instead of OCI's."""
        kinds = [f"{OCI}.manifest.v1+json", f"{OCI}.config.v1+json", f"{OCI}.layer.v1.tar+gzip"]
        if docker:
            names = ("distribution.manifest.v2+json", "container.image.v1+json", "image.rootfs.diff.tar.gzip")
            kinds = [f"application/vnd.docker.{name}" for name in names]
        rootfs = {"type": "layers", "diff_ids": list(map(digest_of, layers))}
        config = {"os": "linux", "architecture": architecture, "config": {"Env": env}, "rootfs": rootfs}
        blobs = [self._blob(compressed(each), kinds[2]) for each in layers]
        return self._manifest(
            kinds[0], config=self._blob(json.dumps(config).encode(), kinds[1]), layers=blobs
        )

    def push_index(self, **by_architecture):
        entries = [
            {
                "mediaType": json.loads(data := self.stored(name.partition("@")[2]).read_bytes())[
                    "mediaType"
                ],
                "digest": digest_of(data),
                "size": len(data),
                "platform": {"os": "linux", "architecture": architecture},
            }
            for architecture, name in by_architecture.items()
        ]
        return self._manifest(f"{OCI}.index.v1+json", manifests=entries)

    def stored(self, digest):
        digits = digest.removeprefix("sha256:")
        return self.folder / "docker/registry/v2/blobs/sha256" / digits[:2] / digits / "data"


@cache
def compressed(data):
    return gzip.compress(data, compresslevel=1, mtime=0)


@cache
def shared_registry():
    registry = Registry()
    atexit.register(registry.close)
    return registry


@cache
def _toolchain_image():
    return shared_registry().push(bare(), toolchain())


@contextmanager
def pulled(environ, name=None):
    """Into a store that all tests share. By default, the image with a toolchain."""
    pull = Pull(ImageName.parse(name or _toolchain_image()), environ)
    with ImageStore(shared_registry().folder).use(pull) as image:
        yield image
