"""A Gee's checkouts and sandbox, for the length of one activation."""

import math
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from reconciler.diagnostics import Conflict, GeeError
from reconciler.masking import Masker
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.guardrails import QUOTAS
from reconciler.resources.tools import needs_approval
from reconciler.runtime.workspace import setup
from reconciler.runtime.workspace.changes import Changes
from reconciler.runtime.workspace.checkouts import (
    Report,
    Unreadable,
    install_co_author_hook,
    refresh,
    run_step,
    set_aside,
)
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.runtime.workspace.gee_secrets import (
    any_withdrawn,
    erase_copies,
    gee_secrets,
    note_copies,
    remember,
)
from reconciler.runtime.workspace.guidance import guidance_of
from reconciler.runtime.workspace.mirror import TRANSFER_SECONDS
from reconciler.runtime.workspace.sandboxes import Sandboxes
from reconciler.safe_files import open_up, remove_tree
from reconciler.sandbox.base import NoSandbox, SandboxError
from reconciler.sandbox.images.image import Image
from reconciler.sandbox.limits import KernelLimits
from reconciler.sandbox.network.routes import Router
from reconciler.sandbox.sandbox import Sandbox, StdioProcess
from reconciler.sandbox.view import search_path
from reconciler.secrets import host_masker
from reconciler.text import count, listing, shorten, visible

GEE_CODE = "Gee-Code <noreply@gee.pub>"
_NETWORK = {
    "sealed": "The sandbox has no network, apart from its own loopback.",
    "networked": "The sandbox can reach the network.",
    "unconfined": "Commands run on the host itself, with no sandbox.",
}
# The proxy never hears of a connection to the sandbox's own loopback, or from a client that ignores it.
_ONLY_THE_PROXY = (
    "a server on this machine or a private network needs its NAME:PORT in the host's GEE_PRIVATE_HOSTS, "
    "and a client that cannot use a proxy needs GEE_PRIVATE_HOSTS=* with `hosts` at `all`"
)
_RELATIVE = "Paths in results are relative to it. Give yours that way too."
_WAITING = (
    "Each wait for approval ends your background jobs and "
    "empties the temporary folder. So use the scratch folder, "
    "and start a server in the same command that uses it."
)


class Workspace:
    def __init__(
        self, sandboxes: Sandboxes, gee_id: str, time_left: Callable[[], float], mask: Masker
    ) -> None:
        folders, gee, environ = sandboxes.folders, sandboxes.gee, sandboxes.router.environ
        self.sandboxes, self.folders, self.gee, self.time_left = sandboxes, folders, gee, time_left
        self.checkouts = folders.checkouts(gee.repos, environ)
        self.output = sandboxes.output
        self.changes = Changes(self.checkouts, self.output)
        self.mask, self.problem = mask, sandboxes.problem
        self.left_out: list[str] = []
        """The untracked files that the commits last proposed did not hold."""
        self.secrets = gee_secrets(gee, environ)
        self._readable = gee_secrets(gee, environ, only_readable=True)
        mask.add(*self.secrets.values())
        self.temporary = Path("/tmp")
        self.git = shutil.which("git", path=search_path(environ)) or "git"
        self.unavailable: str | None = None
        self._author = re.sub(r"[\s<>]+", " ", gee.display_name or "").strip() or gee.name
        self._email = gee_id or gee.gee_id or f"{gee.name}@gee.pub"
        self.trailers = [f"Co-Authored-By: {who}" for who in (GEE_CODE, f"{self._author} <{self._email}>")]
        self.cwd = self.start = self._starting_folder()
        self._notes = {checkout.name: "" for checkout in self.checkouts}
        self._sandbox: Sandbox | None = None
        self._shown: list[Path] = []
        self._outputs = [str(self.output)]
        """Each path that the output folder has had in this activation."""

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
        outputs = self.folders.recall("outputs", []) if resume else []
        self._outputs = list(dict.fromkeys([*outputs, str(self.output)]))
        self.folders.record("outputs", self._outputs)
        self.sandboxes.quotas.start()
        for checkout in self.checkouts:
            checkout.mirror.watch = check
            if not resume or checkout.is_empty():
                checkout.mirror.fetch(self.within(TRANSFER_SECONDS))
                check()
            if self.folders.is_exposed and not resume:
                checkout.mirror.drop_unpublished()
        shown = (*read_only, self.folders.hooks)
        self._shown = [path.resolve() for path in shown if path.exists() and not path.is_symlink()]
        try:
            self._sandbox = self._new_sandbox(
                self.gee.runtime.sandbox,
                self.checkouts,
                writable=(self.output, self.folders.scratch, self.folders.outbox),
                readable=self._shown,
            )
        except NoSandbox as error:
            self.unavailable = error.reason
            return
        for checkout in self.checkouts:
            self.guard_git(checkout.path)
        for checkout in self.checkouts if resume else ():
            run_step(self.sandbox, checkout, "resume")
        self._prepare([each for each in self.checkouts if not resume or each.is_empty()], check)
        cwd = self.folders.recall("cwd", self.start) if resume else self.start
        self.move_to(Path(self.after_renames(str(cwd))))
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
        remove_tree(own.temporary)
        if any_withdrawn(own, self._readable):  # A setup or the Gee may have written it down, as in ~/.npmrc.
            remove_tree(own.user_home)
            erase_copies(own, self._readable)
            for name in setup.done_for(own):
                own.record(f"setup-{name}", None)
        remember(own, self._readable)
        setup.note_toolchain(own, self.sandboxes.image.root.parent.name if self.sandboxes.image else "")
        paths = (checkout.path for checkout in self.checkouts)
        for folder in (self.output, own.user_home, own.scratch, own.temporary, own.outbox, own.hooks, *paths):
            folder.mkdir(parents=True, exist_ok=True)
            open_up(folder)

    def _new_sandbox(
        self, mode: str, checkouts: Sequence[Checkout], writable: Sequence[Path], readable: Sequence[Path]
    ) -> Sandbox:
        identity = {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            for part, value in (("NAME", self._author), ("EMAIL", self._email))
        }
        sandbox = self.sandboxes.new(mode, checkouts, writable, readable, identity)
        if not sandbox.capabilities.writable_tmp:
            self.temporary = self.folders.temporary
        if sandbox.programs.folder:
            self.git = str(sandbox.programs.folder / "git")
        return sandbox

    def _prepare(self, checkouts: Sequence[Checkout], check: Callable[[], None]) -> None:
        current = [checkout for checkout in checkouts if self._refresh(checkout)]
        if due := [checkout for checkout in current if setup.is_due(self.folders, checkout)]:
            for checkout in due:
                run_step(self.sandbox, checkout, "before_setup")
            self.sandbox.stop()
            mode = "unconfined" if self.gee.runtime.sandbox == "unconfined" else "networked"
            networked = self._new_sandbox(mode, due, writable=(), readable=())
            others = any(checkout.repo.setup and checkout not in due for checkout in self.checkouts)
            try:
                setup.run_setups(self.folders, due, networked, check, self.mask, others)
            except GeeError as error:
                if refusals := self.sandboxes.router.new_refusals():
                    message = f"{error.message}; the proxy refused it: {'; '.join(refusals)}"
                    remedy = "add that host to the setting named, or have the `setup` do without it"
                    raise GeeError(message, remedy) from None
                if isinstance(error, setup.SetupFailed) and not self.sandboxes.has_host_network(
                    networked.capabilities
                ):
                    raise GeeError(
                        f"{error.message} ({_ONLY_THE_PROXY})", error.diagnostics[0].remedy
                    ) from None
                raise
            for checkout in due:
                note_copies(self.folders, checkout, self._readable)
                self.guard_git(checkout.path)
                self.note_side_effects(checkout, setup.finish(self.folders, self.sandbox, checkout))
        install_co_author_hook(self.folders, checkouts, self.trailers)

    def _refresh(self, checkout: Checkout) -> bool:
        """False if the Gee's work keeps it from moving."""
        report = self._refresh_or_replace(checkout)
        due = setup.is_due(self.folders, checkout)
        if due and not report.held:
            report.stale_submodules = []  # Setup is about to fetch them.
        self.note_side_effects(checkout, report)
        if report.held:
            self._note_held(checkout, report, due)
        elif report.untracked:
            self._notes[checkout.name] += (
                " It holds untracked files from an earlier activation, which may be unfinished work or "
                "litter: see `git status` before you add them."
            )
        return not report.held

    def _refresh_or_replace(self, checkout: Checkout) -> Report:
        """A damaged mirror is made again. If that was not the cause, so is the checkout."""
        if is_new := checkout.is_empty():
            setup.forget(self.folders, checkout)
        with suppress(Unreadable):
            return refresh(self.sandbox, checkout)
        if checkout.mirror.repair():
            checkout.mirror.fetch(self.within(TRANSFER_SECONDS))
            with suppress(Unreadable):
                return refresh(self.sandbox, checkout)
        self.sandbox.stop()
        setup.forget(self.folders, checkout)
        if not is_new:
            place = set_aside(self.folders, checkout.path)
            self._notes[checkout.name] += " Git could not read the earlier checkout, so this is a new one."
            message = f"git could not read its checkout of {checkout.repo.url}, so it got a new one"
            self.problem(f"set aside {checkout.name}", message, f"any unpublished work is in {place}")
        try:
            return refresh(self.sandbox, checkout)
        except Unreadable as error:
            self.sandbox.stop()
            remove_tree(checkout.path)  # It holds no work, and each activation would set another aside.
            remedy = "a new checkout fails too, so see whether `git clone` works for that repository"
            raise GeeError(error.message, remedy) from None

    def _note_held(self, checkout: Checkout, report: Report, setup_is_due: bool) -> None:
        self._notes[checkout.name] += (
            " It holds unfinished work from an earlier activation, so it was fetched but not moved: "
            "see `git status` and `git log`."
        )
        if setup_is_due:
            self._notes[checkout.name] += " Its setup is out of date, and waits until that work is done."
        if report.behind or setup_is_due:
            ref = checkout.mirror.base_branch() or checkout.repo.ref
            state = (
                f"is {count(report.behind, 'commit')} behind {ref}" if report.behind else "awaits its setup"
            )
            self.problem(
                f"repo {checkout.name}",
                f"its checkout of {checkout.repo.url} {state}, because it holds {shorten(report.held, 300)}",
                f"have it finish that work, or run `gee reset {self.gee.name}` to set the work aside",
            )

    def note_side_effects(self, checkout: Checkout, report: Report) -> None:
        """Tell of what moving a checkout displaced, or could not bring along."""
        if report.displaced:
            self._notes[checkout.name] += (
                " Some untracked files had names that the repo now tracks, and are in .git/gee/set-aside/."
            )
        if report.stale_submodules:
            self._notes[checkout.name] += " Some submodules are not at their commits: see `git submodule`."
            names = shorten(listing(report.stale_submodules), 300)
            self.problem(
                f"submodules {checkout.name}",
                f"its checkout of {checkout.repo.url} lacks the right commit of the submodule {names}",
                "push that commit, and have the repo's `setup` run `git submodule update --init --recursive`",
            )

    def guard_git(self, folder: Path | str, *, has_shell: bool = True) -> None:
        """For a Gee with no shell, a program that a repository's settings name would be one."""
        programs = has_shell and not self.gee.refusal("Bash")
        self.sandbox.call("guard_git", git=self.git, folder=folder, programs=programs)

    @property
    def writable_places(self) -> list[Path]:
        """For the tools. HOME is not among them, since programs and their settings are looked for there."""
        return [
            *(checkout.path for checkout in self.checkouts),
            self.output,
            self.folders.scratch,
            self.temporary,
        ]

    def within(self, seconds: float) -> float:
        """That long, or as long as the activation has left."""
        return max(0.0, min(seconds, self.time_left()))

    def after_renames(self, text: str) -> str:
        """A rename moves the output folder. Work that waited meanwhile still has its old path."""
        return self._with_output_at(str(self.output), text)

    def before_renames(self, text: str) -> str:
        return self._with_output_at(self._outputs[0], text)

    def _with_output_at(self, path: str, text: str) -> str:
        any_output = "|".join(map(re.escape, self._outputs))
        return re.sub(rf"(?:{any_output})(?![\w.-])", lambda _: path, text)

    def from_cwd(self, text: str) -> str:
        """Text that begins with a path, for the model. Its tools and its shell take a relative one."""
        relative = text.removeprefix(f"{self.cwd}/")
        return f"./{relative}" if relative.startswith(("~", "-")) else relative

    def short_name(self, text: str) -> str:
        """Text that begins with a path, for people: `repos/shop/app.py`, whatever the working directory."""
        if re.match(rf"{re.escape(str(self.output))}(/|,|$)", text):
            return text.removeprefix(f"{self.output.parent}/")
        return text.removeprefix(f"{self.folders.root}/")

    def move_to(self, folder: Path) -> None:
        self.folders.record("cwd", str(folder))
        self.cwd = folder

    def describe(self) -> str:
        """What the model needs to know about where it works."""
        if self.unavailable:
            return f"The file, shell and git tools are withheld: {self.unavailable}."
        lines = [f"Working directory: {self.cwd}", _RELATIVE]
        for each in self.checkouts:
            ref = each.mirror.base_branch() or each.repo.ref
            place = "the working directory" if each.path == self.cwd else each.path
            lines.append(f"Checkout of {each.repo.url} ({ref}): {place}{self._notes[each.name]}")
        lines += [
            f"Folder for your results: {self.output}",
            f"Folder for scratch files: {self.folders.scratch}",
            f"Folder for temporary files: {self.temporary}",
            self._network(),
        ]
        if self.sandboxes.image:
            lines.append(f"Its programs are those of the image {self.gee.sandbox_image}, which is read-only.")
        asking = any(rule.ask for rule in self.gee.guardrails.call_rules)
        if asking or needs_approval(self.gee.autonomous.level, writes=True):
            lines.append(_WAITING)
        credentials = {} if self.folders.is_exposed else self.gee.credentials
        if credentials:
            lines.append(f"Credentials in the shell's environment: {', '.join(credentials)}")
        lines += [
            f"${name} is a placeholder. Use it as you would the secret: it works in the headers of HTTPS "
            f"requests to {listing(credential.hosts) or 'no host'}, and nowhere else."
            for name, credential in credentials.items()
            if credential.hosts is not None
        ]
        limits = self.gee.guardrails.resource_limits
        if quotas := [f"{name} {most:,}" for name in QUOTAS if (most := getattr(limits, name)) is not None]:
            lines.append(f"Passing one of these quotas ends the activation: {', '.join(quotas)}")
        return "\n".join(visible(line).rstrip() for line in lines)

    def _network(self) -> str:
        mode, hosts = self.gee.runtime.sandbox, self.gee.guardrails.permissions.hosts
        if mode == "sealed" or self.sandboxes.has_host_network(self.sandbox.capabilities):
            return _NETWORK[mode]
        if hosts.is_empty or self.sandboxes.proxy_fault:
            return _NETWORK["sealed"]
        if hosts.mode == "all":
            return (
                "The sandbox can reach any public host, on any port, through a proxy that is set up. "
                f"Its loopback is its own: {_ONLY_THE_PROXY}."
            )
        allowed = "any public host" if hosts.allows("*") else ", ".join(hosts.items)
        denied = f", but not {', '.join(hosts.denied)}" if hosts.denied else ""
        return f"The sandbox can reach {allowed}{denied}, by HTTP or HTTPS, through a proxy that is set up."

    def guidance(self) -> dict[str, str]:
        return {name: self.mask(text) for name, text in _guidance(self.checkouts).items()}

    def changed_files(self) -> frozenset[str]:
        return self.changes.measure()

    def spawn(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None, *, alone: bool = False
    ) -> StdioProcess:
        """`alone` gives it a sandbox of its own, with the same folders, where no command can see it."""
        sandbox = self.sandbox
        if alone:
            writable = (self.output, self.folders.scratch)
            sandbox = self._new_sandbox(self.gee.runtime.sandbox, self.checkouts, writable, self._shown)
        return StdioProcess(sandbox, argv, self.start, env or {}, self.mask)

    def close(self) -> None:
        self.sandboxes.close()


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
    problem: Callable[[str, str, str], None] = lambda topic, message, remedy: None,
    on_interrupt: Callable[[Callable[[], None]], None] = lambda stop: None,
    apart: str = "",
    router: Router | None = None,
    current: Callable[[], EffectiveGee] | None = None,
    watched_by: Callable[[Callable[[], float]], AbstractContextManager[None]] = lambda look: nullcontext(),
    image: Image | None = None,
) -> Iterator[Workspace]:
    """With `resume`, the checkouts and the working directory are as the last activation left them.

    `check` raises to give up, and `on_interrupt` is given what ends the sandbox from another thread.
    `mask` learns the Gee's credentials. `problem` is told of what keeps the Gee from its job.
    Without a `router`, no host is recorded. `watched_by` repeats the look at quotas.
    `image` is the Gee's, pulled.
    """
    folders = Folders(home, uid, apart)
    with _locked(folders, gee.name):
        if folders.is_temporary and not resume:
            folders.discard()
        router = router or _unrecorded_router(gee, environ)
        sandboxes = Sandboxes(folders, current or (lambda: gee), router, problem, image)
        workspace = Workspace(sandboxes, gee_id, time_left, mask or host_masker(environ))
        on_interrupt(workspace.close)
        has_quotas = KernelLimits.of(gee.guardrails.resource_limits) != KernelLimits()
        with closing(workspace), watched_by(sandboxes.quotas.look) if has_quotas else nullcontext():
            try:
                workspace.open(resume, read_only, check)
            except SandboxError as error:
                check()
                raise GeeError(workspace.mask(f"cannot prepare {gee.name}'s sandbox: {error}")) from None
            except GeeError:
                check()  # A fetch that was cut off at the activation's deadline is not the repo's fault.
                raise
            yield workspace


def _unrecorded_router(gee: EffectiveGee, environ: Mapping[str, str]) -> Router:
    hosts = gee.guardrails.permissions.hosts

    def denial(host: str) -> str | None:
        return None if hosts.allows(host) else f"`permissions.hosts` does not permit {host}"

    return Router(environ, denial, lambda *_: None, allows_all=lambda: hosts.mode == "all")


def _locked(folders: Folders, gee_name: str) -> AbstractContextManager[object]:
    for folder in (folders.lock.parent, folders.root):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return FileLock(folders.lock, thread_local=False).acquire(timeout=0)
    except Timeout:
        raise Conflict(f"{gee_name} is already at work in its checkouts", "wait until it finishes") from None


def reset_checkouts(home: Path, gee_name: str, uid: str) -> list[Path]:
    """Set each checkout aside, whole, even that of a repo which the Gee no longer has. Returns where."""
    folders = Folders(home, uid)
    with _locked(folders, gee_name):
        return [place for each in folders.with_those_apart() for place in _reset(each)]


def _reset(folders: Folders) -> list[Path]:
    setup.recover(folders)
    paths = sorted(folders.repos.glob("*"))
    for path in paths:
        open_up(path)
    return [set_aside(folders, path) for path in paths if path.is_dir() and any(path.iterdir())]


def _guidance(checkouts: Iterable[Checkout]) -> dict[str, str]:
    return {checkout.name: text for checkout in checkouts if (text := guidance_of(checkout.mirror))}


def repo_guidance(home: Path, gee: EffectiveGee, uid: str, environ: Mapping[str, str]) -> dict[str, str]:
    """Each repo's guidance as last fetched, with no network and no sandbox."""
    return _guidance(Folders(home, uid).checkouts(gee.repos, environ))
