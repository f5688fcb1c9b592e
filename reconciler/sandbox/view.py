"""What a sandbox shows of the host: an allow-list of paths and variables."""

import os
import pwd
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from reconciler import inside
from reconciler.secrets import is_host_secret
from reconciler.settings import HostSettings

USUAL_ROOTS = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
"""Where systems keep the certificate authorities that they trust."""
INSIDE = Path(inside.__file__).resolve().parent
PYTHON = Path(sys.executable).resolve()

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
# Not all of /etc: services keep their keys there.
_ETC = (
    "alternatives ca-certificates* crypto-policies debian_version fonts gai.conf group host.conf hosts "
    "java* ld.so.* ld-musl* locale.alias localtime magic maven mime.types nsswitch.conf os-release passwd "
    "perl php pki/ca-trust pki/java pki/tls/cert.pem pki/tls/certs pki/tls/openssl.cnf protocols python* R "
    "resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone"
)
_MARKS_OF_AN_INSTALLATION = ("pyvenv.cfg", "conda-meta", "Cellar", "shims", "pkg/tool", "jmods")
# Version managers look under HOME, and the sandbox has a HOME of its own.
_MANAGERS = {
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "RUSTUP_HOME": ".rustup",
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
    "MISE_DATA_DIR": ".local/share/mise",
}
_INSTALLED_TOOLS = (
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/pipx/venvs",
    ".local/pipx",
)
# What a program in a folder of PATH may need beside it, though it is not itself a program.
_CODE = re.compile(r"activate.*|m2\.conf|env|.*\.(sh|bash|py|rb|pl|pm|[cm]?js|php|awk|lua|jar|so|dylib|dll)")
# Where pip, cargo and go put what the Gee installs, under its own HOME.
_OWN_PROGRAMS = (".local/bin", ".cargo/bin", "go/bin")
_TOOLCHAIN_HOMES = ("JAVA_HOME", "GOROOT")
_PASSED = ("LANG", "LC_ALL", *_TOOLCHAIN_HOMES, "PYENV_VERSION", "RUSTUP_TOOLCHAIN")


@dataclass(frozen=True)
class View:
    """Where paths nest, the deepest decides."""

    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    hidden_files: tuple[Path, ...] = ()

    def shows(self, path: Path) -> bool:
        around = list(filter(path.is_relative_to, (*self.writable, *self.readable, *self.hidden)))
        if path in self.hidden_files:
            return False
        return bool(around) and max(around, key=lambda place: len(place.parts)) not in self.hidden


def search_path(environ: Mapping[str, str]) -> str:
    """PATH, without the relative entries that would find a checkout's programs."""
    return os.pathsep.join(map(str, _paths(environ.get("PATH", os.defpath))))


def _paths(text: str) -> list[Path]:
    return [Path(os.path.normpath(entry)) for entry in text.split(os.pathsep) if os.path.isabs(entry)]


def user_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def _is_installation(prefix: Path) -> bool:
    return any(os.path.exists(prefix / mark) for mark in _MARKS_OF_AN_INSTALLATION)


def _installation(folder: Path) -> Iterator[Path]:
    """What the programs in one of PATH's folders need in order to run."""
    prefix = folder.parent
    yield folder
    if _is_installation(prefix):
        yield prefix
    if folder.name == ".bin" and prefix.name == "node_modules":
        yield prefix
    if folder.name == "bin":
        yield from (prefix / sibling for sibling in ("lib", "lib64", "libexec", "include"))
    if os.path.exists(prefix / "pyvenv.cfg"):
        yield (folder / "python").resolve().parent.parent


def _managers(environ: Mapping[str, str]) -> dict[str, str]:
    places = {name: environ.get(name) or str(user_home(environ) / usual) for name, usual in _MANAGERS.items()}
    return {name: place for name, place in places.items() if os.path.isdir(place)}


def _toolchains(environ: Mapping[str, str]) -> Iterator[Path]:
    for folder in (*_paths(search_path(environ)), PYTHON.parent):
        yield from _installation(folder)
    for name in _TOOLCHAIN_HOMES:  # Maven and Gradle prefer JAVA_HOME to PATH.
        for prefix in _paths(environ.get(name, "")):
            yield from _installation(prefix / "bin")
    yield Path(sys.base_prefix)
    yield from map(Path, _managers(environ).values())
    yield from (user_home(environ) / place for place in _INSTALLED_TOOLS)
    yield from _asked_for(environ)


def _asked_for(environ: Mapping[str, str]) -> list[Path]:
    # No shell expands a `~` in quotes, or in a service's settings.
    return _paths(
        re.sub(r"(^|:)~(?=/)", lambda at: f"{at[1]}{user_home(environ)}", HostSettings(environ).sandbox_read)
    )


def _strays(environ: Mapping[str, str], toolchains: Iterable[Path]) -> Iterator[Path]:
    """What lies among the programs on PATH and is none, such as `~/bin/.env` or `~/bin/token.txt`."""
    wanted = [path.resolve() for path in (*map(Path, _SYSTEM), *_asked_for(environ))]
    for folder in {path.resolve() for path in _paths(search_path(environ))}:
        if any(map(folder.is_relative_to, wanted)) or _is_installation(folder.parent):
            continue
        with suppress(OSError):
            for entry in folder.iterdir():
                if entry.is_symlink() or not _is_stray(entry):
                    continue
                if not any(path.is_relative_to(entry) for path in toolchains):
                    yield entry


def _is_stray(entry: Path) -> bool:
    if entry.is_dir():
        return entry.name.startswith(".") and not _is_installation(entry)
    is_program = entry.stat().st_mode & 0o111
    return not is_program and (entry.name.startswith(".") or not _CODE.fullmatch(entry.name))


def private_folders(environ: Mapping[str, str], home: Path | None) -> list[Path]:
    return [Path(path).expanduser().resolve() for path in (home, HostSettings(environ).secrets_dir) if path]


def host_view(
    environ: Mapping[str, str],
    home: Path | None = None,
    writable: Iterable[Path] = (),
    readable: Iterable[Path] = (),
    system: bool = True,
) -> View:
    """The system and its toolchains, less what is private, plus the given paths.

    An image has a system of its own, and gets only what GEE_SANDBOX_READ names.
    """
    private, own_home = private_folders(environ, home), user_home(environ).resolve()
    wanted: set[Path] = set()
    if system:
        wanted = {*map(Path, _SYSTEM), *(path for name in _ETC.split() for path in Path("/etc").glob(name))}
        readable = (INSIDE, *readable)
    named = set(_toolchains(environ) if system else _asked_for(environ))
    toolchains = {name for path in named for name in (path, Path(os.path.realpath(path)))}
    shown: dict[Path, Path] = {}
    for path in sorted(filter(os.path.exists, wanted | toolchains)):
        real = path.resolve()
        if any(map(real.is_relative_to, private)) or (path not in wanted and own_home.is_relative_to(real)):
            continue
        if not any(outer in shown and not own_home.is_relative_to(outer) for outer in path.parents):
            shown[path] = real
    # A link to a folder shows it under a second name, and what is private must be hidden under both.
    hidden = {
        outer / secret.relative_to(real)
        for outer, real in shown.items()
        for secret in (*private, own_home)
        if secret.is_relative_to(real) and os.path.isdir(secret) and secret != secret.parent
    }
    hidden.update(filter(os.path.isdir, private))
    view = View(tuple(writable), (*shown, *readable), tuple(hidden))
    strays = {
        name
        for stray in _strays(environ, toolchains)
        for outer, real in shown.items()
        if stray.is_relative_to(real) and view.shows(name := outer / stray.relative_to(real))
    }
    folders = set(filter(os.path.isdir, strays))
    return replace(view, hidden=tuple(hidden | folders), hidden_files=tuple(strays - folders))


def passed_variables(environ: Mapping[str, str]) -> dict[str, str]:
    asked = HostSettings(environ).sandbox_env
    return {name: environ[name] for name in asked if name in environ and not is_host_secret(name)}


def account_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # A container can run under a number that has no account.
        return "gee"


def _host_toolchain(environ: Mapping[str, str]) -> dict[str, str]:
    managers = _managers(environ)
    if "PYENV_ROOT" in managers:
        managers["PYENV_HOOK_PATH"] = str(INSIDE / "pyenv_hooks")
    return {
        **{name: environ[name] for name in _PASSED if name in environ},
        **managers,
        "PATH": search_path(environ),
        "SHELL": shutil.which("bash", path=search_path(environ)) or "/bin/sh",
    }


def shell_environment(
    environ: Mapping[str, str], home: Path, toolchain: Mapping[str, str] | None = None
) -> dict[str, str]:
    """`toolchain` has an image's variables, with PATH and SHELL."""
    passed = passed_variables(environ)
    if toolchain:  # The host's would hide the image's programs.
        passed.pop("PATH", None)
    toolchain = toolchain or _host_toolchain(environ)
    return {
        "LANG": "C.UTF-8",
        **({"TZ": environ["TZ"]} if "TZ" in environ else {}),
        **toolchain,
        "PATH": os.pathsep.join([toolchain["PATH"], *(str(home / folder) for folder in _OWN_PROGRAMS)]),
        **dict.fromkeys(("USER", "LOGNAME"), account_name()),
        "HOME": str(home),
        "TERM": "dumb",
        "PAGER": "cat",
        "PYTHONUNBUFFERED": "1",
        "GIT_EDITOR": "true",
        "GIT_TERMINAL_PROMPT": "0",
        **passed,
    }
