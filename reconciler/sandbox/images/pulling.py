"""Fetching an image with skopeo, and unpacking it with umoci. Both check each layer against its digest."""

import ipaddress
import json
import os
import platform
import re
import shutil
import stat
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from reconciler.diagnostics import GeeError, Unavailable
from reconciler.git import ended_with_us
from reconciler.resources.images import ImageName
from reconciler.safe_files import open_up, remove_tree, walk_files, write_file
from reconciler.sandbox.backends import choose_backend
from reconciler.sandbox.base import Confinement, Launch
from reconciler.sandbox.images.image import Image
from reconciler.sandbox.images.root import NAME_FILES
from reconciler.sandbox.limits import MB
from reconciler.sandbox.view import host_view, search_path, user_home
from reconciler.secrets import host_masker, is_host_secret
from reconciler.settings import HostSettings
from reconciler.text import listing, shorten

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
ANSWER_SECONDS, PROGRESS_SECONDS, STALLED_SECONDS = 120, 5.0, 600.0
ROOT = "rootfs"
_LAYOUT, _TOOLS = "layout", ("skopeo", "umoci")
# What an empty file costs, so that a great many of them also meet the limit.
_SMALLEST_FILE = 1024
_NO_SPACE = "no space left|disk quota exceeded"
_MORE_SPACE = "free space there; an image needs room for its download and its files at once"
_DAMAGED = "is damaged at its registry, or on the way", "push it again; if that fails, check any proxy"
# By what skopeo or umoci says: what is wrong, and the remedy.
_FAULTS = {
    _NO_SPACE: ("does not fit on the home's disk", _MORE_SPACE),
    "digest did not match|does not match|mismatch|unexpected EOF|blob unknown": _DAMAGED,
    "unauthorized|authentication required|denied: |invalid username": (
        "needs a login, or does not exist",
        "as the account that runs gee, run `skopeo login {registry}`; and check the name",
    ),
    "manifest unknown|name unknown": ("is not in its registry", "check its name and digest"),
    "pinging|dial tcp|deadline exceeded|connection reset|(HTTP status|status code).* (429|5..)|toomany": (
        "cannot be fetched, since its registry is out of reach",
        "check that this host can reach {registry}; the next activation tries again",
    ),
}


class Manifest(NamedTuple):
    """The one for this machine."""

    digest: str
    download: int
    """In bytes."""


def check_tools(environ: Mapping[str, str]) -> None:
    if lacking := [tool for tool in _TOOLS if not shutil.which(tool, path=search_path(environ))]:
        raise Unavailable(
            f"pulling an image needs {' and '.join(lacking)}, which this host lacks",
            "run `sudo apt install skopeo umoci`, or the like; only Gees with an image need them",
        )


@dataclass(frozen=True)
class Pull:
    name: ImageName
    environ: Mapping[str, str]
    check: Callable[[], None] = lambda: None
    """Raises to give up."""
    report: Callable[[str], None] = lambda progress: None
    has_room: Callable[[int], bool] = lambda size: True
    """Whether the disk can spare so many more bytes."""

    def into(self, folder: Path) -> Image:
        """The caller makes the folder, and removes it if this fails."""
        manifest = self.manifest()
        self._check_room(2 * manifest.download)
        self.report(f"pulling {self.name}: {_mb(manifest.download)} MB")
        # Relative paths, since both programs take a colon for the end of one.
        copy = ["copy", "--quiet", "--remove-signatures", "--dest-oci-accept-uncompressed-layers"]
        copy += [
            f"--src-tls-verify={self._verifies_tls}",
            self._address(manifest.digest),
            f"oci:{_LAYOUT}:image",
        ]
        watch = self._watch(folder / _LAYOUT, f"fetched {{}} of {_mb(manifest.download)} MB")
        self._skopeo(copy, folder, watch)
        env = self._variables(folder / _LAYOUT)
        self._unpack(folder)
        remove_tree(folder / _LAYOUT)
        image = Image(folder / ROOT, env, _disarm(folder / ROOT))
        self._check_size(image.size)
        if not image.has_program("/bin/sh"):
            raise GeeError(f"the image {self.name} has no /bin/sh", "use one that has a shell")
        # With a file to mount over, /etc takes one mount, and not one for each entry.
        for name in NAME_FILES:
            with suppress(OSError):
                if not stat.S_ISREG(_mode(image.root / "etc" / name)) or (image.root / "etc").is_symlink():
                    write_file(image.root, f"etc/{name}", b"")
        return image

    def manifest(self) -> Manifest:
        """It asks the registry, but fetches no layer."""
        check_tools(self.environ)
        try:
            digest, document = self.name.digest, self._document(self.name.digest)
            if "manifests" in document:
                digest = self._for_this_machine(document["manifests"])
                document = self._document(digest)
            sizes = [int(layer["size"]) for layer in document["layers"]]
            elsewhere = any(layer.get("urls") for layer in document["layers"])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._not_an_image() from None
        if elsewhere:
            raise GeeError(f"the image {self.name} has layers outside its registry", "use a Linux image")
        self._check_size(sum(sizes))
        return Manifest(digest, sum(sizes))

    def _document(self, digest: str) -> Any:
        asked = [f"--command-timeout={ANSWER_SECONDS}s", "inspect", "--raw"]
        raw = self._skopeo([*asked, f"--tls-verify={self._verifies_tls}", self._address(digest)], Path("/"))
        if f"sha256:{sha256(raw).hexdigest()}" != digest:
            raise Unavailable(f"the image {self.name} {_DAMAGED[0]}: it has another digest", _DAMAGED[1])
        return json.loads(raw)

    def _for_this_machine(self, entries: list[Any]) -> str:
        offered = {_platform(entry.get("platform", {})): str(entry["digest"]) for entry in reversed(entries)}
        self._check_platform(sorted(offered))
        return offered[f"linux/{ARCHITECTURE}"]

    def _check_platform(self, offered: Sequence[str]) -> None:
        if (ours := f"linux/{ARCHITECTURE}") not in offered:
            message = (
                f"the image {self.name} is for {shorten(listing(offered), 200)}, and this host is {ours}"
            )
            raise GeeError(message, f"use the digest of an image for {ours}, or of an index that has one")

    def _variables(self, layout: Path) -> dict[str, str]:
        def blob(descriptor: Any) -> Any:
            return json.loads((layout / "blobs/sha256" / descriptor["digest"][-64:]).read_bytes())

        try:
            config = blob(blob(json.loads((layout / "index.json").read_bytes())["manifests"][0])["config"])
            self._check_platform([_platform(config)])
            entries = [entry.partition("=") for entry in (config.get("config") or {}).get("Env") or ()]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._not_an_image() from None
        return {name: value for name, _, value in entries if name and "\0" not in name + value}

    def _not_an_image(self) -> GeeError:
        return GeeError(f"{self.name} is not a container image", "use the digest of an OCI or Docker image")

    def _unpack(self, folder: Path) -> None:
        """In a sandbox, so that no path or link in a layer can reach the host."""
        self.report(f"unpacking {self.name}")
        view = host_view(self.environ, writable=[folder])
        confined = choose_backend("sealed", self.environ).wrap(Confinement(view), Launch(folder))
        unpack = ["umoci", "raw", "unpack", "--rootless", "--image", f"{_LAYOUT}:image", ROOT]
        argv = [*confined, "sh", "-c", 'cd "$0" && exec "$@"', str(folder), *unpack]
        self._run(
            argv, folder, {"PATH": search_path(self.environ)}, self._watch(folder / ROOT, "unpacked {} MB")
        )

    def _address(self, digest: str) -> str:
        return f"docker://{self.name.registry}/{self.name.name}@{digest}"

    @property
    def _verifies_tls(self) -> bool:
        """As for Docker, a registry on this machine may speak plain HTTP."""
        with suppress(ValueError):
            host = urlsplit(f"//{self.name.registry}").hostname or ""
            return not (host == "localhost" or ipaddress.ip_address(host).is_loopback)
        return True

    def _skopeo(self, arguments: list[str], cwd: Path, watch: Callable[[], None] = lambda: None) -> bytes:
        """With the account's logins, and its policy on signatures if it has one."""
        policies = (user_home(self.environ) / ".config", Path("/etc"))
        if not any(os.path.exists(folder / "containers/policy.json") for folder in policies):
            arguments = ["--insecure-policy", *arguments]  # The digest still says which image it must be.
        env = {name: value for name, value in self.environ.items() if not is_host_secret(name)}
        return self._run(["skopeo", *arguments], cwd, env | {"PATH": search_path(env)}, watch)

    def _run(self, argv: list[str], cwd: Path, env: Mapping[str, str], watch: Callable[[], None]) -> bytes:
        pipe = subprocess.PIPE
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=pipe,
                stderr=errors,
                start_new_session=True,
            )
            with process, ended_with_us(process, may_hang=True):
                while True:
                    with suppress(subprocess.TimeoutExpired):
                        output = process.communicate(timeout=0.1)[0]
                        break
                    self.check()
                    watch()
            if process.returncode:
                errors.seek(0)
                raise self.fault(errors.read().decode(errors="replace"))
        return output

    def fault(self, complaint: str) -> Unavailable:
        last = (
            complaint.strip().rpartition("\n")[2].rpartition('msg="')[2].replace('\\"', "'").strip('" \u2a2f')
        )
        known = (fault for pattern, fault in _FAULTS.items() if re.search(pattern, last, re.IGNORECASE))
        what, remedy = next(
            known, ("cannot be pulled", "see whether `skopeo copy` and `umoci unpack` take it")
        )
        message = f"the image {self.name} {what}: {host_masker(self.environ)(last)[-400:]}"
        return Unavailable(message, remedy.format(registry=self.name.registry))

    def _watch(self, folder: Path, progress: str) -> Callable[[], None]:
        """What holds a growing folder to the limits, and reports its size."""
        look_at, report_at = 0.0, time.monotonic() + PROGRESS_SECONDS
        last_size, changed_at = 0, time.monotonic()

        def look() -> None:
            nonlocal look_at, report_at, last_size, changed_at
            self._check_room(0)
            if (began := time.monotonic()) < look_at:
                return
            sizes = {found.st_ino: found.st_size for _, found in walk_files(folder)}  # Hard links count once.
            size = sum(max(each, _SMALLEST_FILE) for each in sizes.values())
            self._check_size(size)
            if size != last_size:
                last_size, changed_at = size, began
            elif began - changed_at > STALLED_SECONDS:
                raise Unavailable(
                    f"the pull of {self.name} has made no progress for {STALLED_SECONDS / 60:.0f} minutes",
                    f"check that this host can reach {self.name.registry}; the next activation tries again",
                )
            if began >= report_at:
                self.report(progress.format(_mb(size)))
                report_at = began + PROGRESS_SECONDS
            look_at = began + 4 * (time.monotonic() - began)  # Walking takes a quarter of the time at most.

        return look

    def _check_size(self, size: int) -> None:
        if size > (most := HostSettings(self.environ).max_image_mb) * MB:
            message = f"the image {self.name} is larger than the {most:,} MB that this host allows"
            raise GeeError(message, f"use a smaller one, or raise {HostSettings.max_image_mb.name}")

    def _check_room(self, size: int) -> None:
        if not self.has_room(size):
            raise Unavailable(f"the image {self.name} does not fit on the home's disk", _MORE_SPACE)


def _mb(size: int) -> str:
    return f"{-(-size // MB):,}"


def _platform(described: Any) -> str:
    return f"{described.get('os', 'unknown')}/{described.get('architecture', 'unknown')}"


def _mode(path: Path) -> int:
    return path.lstat().st_mode if os.path.lexists(path) else 0


def _disarm(root: Path) -> int:
    """Take away setuid bits, and pipes, through which two Gees could talk. Returns the size of the rest."""
    size, folders, counted = 0, [root], set()
    while folders:
        open_up(folder := folders.pop())
        for entry in folder.iterdir():
            found = entry.lstat()
            size += _SMALLEST_FILE if found.st_ino in counted else max(found.st_size, _SMALLEST_FILE)
            counted.add(found.st_ino)
            if stat.S_ISDIR(found.st_mode):
                folders.append(entry)
            elif not (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)):
                entry.unlink()
            elif found.st_mode & (stat.S_ISUID | stat.S_ISGID):
                entry.chmod(found.st_mode & 0o777)
    return size
