"""A Gee's checkouts and sandbox, for the length of one activation."""

import math
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from reconciler.diagnostics import Conflict, GeeError
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.tools import needs_approval
from reconciler.runtime.workspace import setup
from reconciler.runtime.workspace.changes import Changes
from reconciler.runtime.workspace.checkouts import State, install_co_author_hook, refresh, set_aside
from reconciler.runtime.workspace.errors import SandboxError
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.runtime.workspace.mirror import TRANSFER_SECONDS
from reconciler.runtime.workspace.sandbox import NoSandbox, Sandbox, choose_backend
from reconciler.runtime.workspace.stdio import StdioProcess
from reconciler.runtime.workspace.view import host_view, search_path, shell_environment
from reconciler.safe_files import open_up, remove_tree
from reconciler.secrets import Masker, host_masker, read_secret

GEE_CODE = "Gee-Code <noreply@gee.pub>"
_NETWORK = {
    "sealed": "The sandbox has no network, apart from its own loopback.",
    "networked": "The sandbox can reach the network.",
    "unconfined": "Commands run on the host itself, with no sandbox.",
}
_WAITING = (
    "Each wait for approval ends your background jobs and empties /tmp. So use the scratch folder, "
    "and start a server in the same command that uses it."
)


class Workspace:
    def __init__(
        self,
        folders: Folders,
        gee: EffectiveGee,
        environ: Mapping[str, str],
        gee_id: str,
        time_left: Callable[[], float],
        mask: Masker,
    ) -> None:
        self.folders, self.gee, self.time_left, self._environ = folders, gee, time_left, environ
        self.checkouts = folders.checkouts(gee.repos, environ)
        self.output = folders.home / "modes" / gee.name / "output"
        self.changes = Changes(self.checkouts, self.output)
        self.mask = mask
        self.credentials: dict[str, str] = {}
        self.git = shutil.which("git", path=search_path(environ)) or "git"
        self.unavailable: str | None = None
        self._author = re.sub(r"[\s<>]+", " ", gee.display_name or "").strip() or gee.name
        self._email = gee_id or gee.gee_id or f"{gee.name}@gee.pub"
        self.trailers = [f"Co-Authored-By: {who}" for who in (GEE_CODE, f"{self._author} <{self._email}>")]
        self.cwd = self.start = self._starting_folder()
        self._notes: dict[str, str] = {}
        self._sandbox: Sandbox | None = None

    def _starting_folder(self) -> Path:
        if len(self.checkouts) > 1:
            return self.folders.repos
        return self.checkouts[0].path if self.checkouts else self.output

    @property
    def sandbox(self) -> Sandbox:
        if self._sandbox is None:
            raise SandboxError(self.unavailable)
        return self._sandbox

    def open(self, resume: bool, read_only: Iterable[Path], check: Callable[[], None]) -> None:
        self._make_folders(resume)
        for checkout in self.checkouts:
            if not resume or checkout.is_empty():
                checkout.mirror.fetch(self.within(TRANSFER_SECONDS))
                check()
        shown = (*read_only, self.folders.hooks)
        try:
            self._sandbox = self._new_sandbox(
                self.gee.runtime.sandbox,
                self.checkouts,
                writable=(self.output, self.folders.scratch, self.folders.outbox),
                readable=[path.resolve() for path in shown if path.exists() and not path.is_symlink()],
            )
        except NoSandbox as error:
            self.unavailable = error.reason
            return
        self._prepare([each for each in self.checkouts if not resume or each.is_empty()], check)
        self.move_to(Path(self.folders.recall("cwd", self.start)) if resume else self.start)
        self.changes.start()

    def _make_folders(self, resume: bool) -> None:
        if self.output.is_symlink():
            raise GeeError(
                f"{self.output} is a link", "make it a folder: the Gee can write all that is in it"
            )
        own = self.folders
        setup.recover(own)
        own.keep_names(self.checkouts)
        if not resume:
            remove_tree(own.scratch)
        paths = (checkout.path for checkout in self.checkouts)
        for folder in (self.output, own.user_home, own.scratch, own.outbox, own.hooks, *paths):
            folder.mkdir(parents=True, exist_ok=True)
            open_up(folder)

    def _new_sandbox(
        self, mode: str, checkouts: Sequence[Checkout], writable: Sequence[Path], readable: Sequence[Path]
    ) -> Sandbox:
        backend = choose_backend(mode, self._environ)
        for variable, secret in self.gee.credentials.items():
            self.credentials[variable] = read_secret(secret.secret, self._environ)
            self.mask.add(self.credentials[variable])
        view = host_view(
            self._environ,
            self.folders.home,
            writable=(*writable, self.folders.user_home, *(checkout.path for checkout in checkouts)),
            readable=(*readable, *(checkout.mirror.path for checkout in checkouts)),
        )
        env = shell_environment(self._environ, self.folders.user_home)
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": self._author, f"GIT_{role}_EMAIL": self._email}
        return Sandbox(backend, view, mode != "sealed", search_path(self._environ), env | self.credentials)

    def _prepare(self, checkouts: Sequence[Checkout], check: Callable[[], None]) -> None:
        current = [checkout for checkout in checkouts if self._refresh(checkout)]
        if due := [checkout for checkout in current if setup.is_due(self.folders, checkout)]:
            self.sandbox.stop()
            mode = "unconfined" if self.gee.runtime.sandbox == "unconfined" else "networked"
            networked = self._new_sandbox(mode, due, writable=(), readable=())
            others = any(checkout.repo.setup and checkout not in due for checkout in self.checkouts)
            setup.run_setups(self.folders, due, networked, check, self.mask, others)
            for checkout in due:
                setup.finish(self.folders, self.sandbox, checkout)
        install_co_author_hook(self.folders, checkouts, self.trailers)

    def _refresh(self, checkout: Checkout) -> bool:
        if checkout.is_empty():
            setup.forget(self.folders, checkout)
        state = refresh(self.sandbox, checkout)
        if state is State.BROKEN:
            self.sandbox.stop()
            setup.forget(self.folders, checkout)
            set_aside(self.folders, checkout)
            self._notes[checkout.name] = "Git could not read the earlier checkout, so this is a new one."
            state = refresh(self.sandbox, checkout)
        if state is State.UNFINISHED:
            self._notes[checkout.name] = (
                "It holds unfinished work from an earlier activation, so it was fetched but not moved: "
                "see `git status` and `git log`."
            )
            if setup.is_due(self.folders, checkout):
                self._notes[checkout.name] += " Its setup is out of date, and waits until that work is done."
        return state is State.CURRENT

    def within(self, seconds: float) -> float:
        """That long, or as long as the activation has left."""
        return max(0.0, min(seconds, self.time_left()))

    def move_to(self, folder: Path) -> None:
        self.folders.record("cwd", str(folder))
        self.cwd = folder

    def describe(self) -> str:
        """What the model needs to know about where it works."""
        if self.unavailable:
            return f"The file, shell and git tools are withheld: {self.unavailable}."
        lines = [f"Working directory: {self.cwd}"]
        for each in self.checkouts:
            ref = each.mirror.base_branch() or each.repo.ref
            lines.append(f"Checkout of {each.repo.url} ({ref}): {each.path} {self._notes.get(each.name, '')}")
        lines += [
            f"Folder for your results: {self.output}",
            f"Folder for scratch files: {self.folders.scratch}",
            _NETWORK[self.gee.runtime.sandbox],
        ]
        if needs_approval(self.gee.autonomous.level, writes=True):
            lines.append(_WAITING)
        if self.credentials:
            lines.append(f"Credentials in the shell's environment: {', '.join(sorted(self.credentials))}")
        return "\n".join(map(str.rstrip, lines))

    def guidance(self) -> dict[str, str]:
        return {name: self.mask(text) for name, text in _guidance(self.checkouts).items()}

    def changed_files(self) -> frozenset[str]:
        return self.changes.measure()

    def spawn(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> StdioProcess:
        return StdioProcess(self.sandbox, argv, self.start, env or {}, self.mask)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()


@contextmanager
def open_workspace(
    home: Path,
    gee: EffectiveGee,
    uid: str,
    environ: Mapping[str, str],
    gee_id: str = "",
    resume: bool = False,
    read_only: Iterable[Path] = (),
    time_left: Callable[[], float] = lambda: math.inf,
    check: Callable[[], None] = lambda: None,
    mask: Masker | None = None,
) -> Iterator[Workspace]:
    """With `resume`, the checkouts and the working directory are as the last activation left them.

    `check` raises to give up while the checkouts are being prepared. `mask` learns the Gee's credentials.
    """
    folders = Folders(home, uid)
    folders.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(folders.root / "lock", thread_local=False).acquire(timeout=0)
    except Timeout:
        raise Conflict(f"{gee.name} is already at work in its checkouts", "wait until it finishes") from None
    with held:
        workspace = Workspace(folders, gee, environ, gee_id, time_left, mask or host_masker(environ))
        try:
            try:
                workspace.open(resume, read_only, check)
            except SandboxError as error:
                raise GeeError(workspace.mask(f"cannot prepare {gee.name}'s sandbox: {error}")) from None
            except GeeError:
                check()  # A fetch that was cut off at the activation's deadline is not the repo's fault.
                raise
            yield workspace
        finally:
            workspace.close()


def _guidance(checkouts: Iterable[Checkout]) -> dict[str, str]:
    return {checkout.name: text for checkout in checkouts if (text := checkout.mirror.guidance())}


def repo_guidance(home: Path, gee: EffectiveGee, uid: str, environ: Mapping[str, str]) -> dict[str, str]:
    """Each repo's `.gee/gee.md` as last fetched, with no network and no sandbox."""
    return _guidance(Folders(home, uid).checkouts(gee.repos, environ))
