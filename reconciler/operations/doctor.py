"""Checks that this host can run the applied fleet. None spends money, and only `online` uses a secret."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.forge.adapters import connect
from reconciler.forge.base import Forge, Repository
from reconciler.forge.errors import ForgeError
from reconciler.forge.settings import forge_settings, no_token
from reconciler.home.applied import AppliedFleet, load_applied
from reconciler.home.privacy import check_private
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.operations.sign_in_check import check_provider, refuses_groups
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.models import DEFAULT_ENDPOINT, Endpoint, named_models
from reconciler.resources.base import Secret
from reconciler.resources.guardrails import QUOTAS
from reconciler.resources.images import ImageName
from reconciler.runtime.activation.disk import room, shortage
from reconciler.runtime.activation.readiness import unsound
from reconciler.runtime.clock import stamp
from reconciler.runtime.forges import no_forge
from reconciler.runtime.gee_code_daemon import gee_code_daemon
from reconciler.runtime.llm.access import NO_KEY, access_to
from reconciler.runtime.llm.clients import Clients, endpoints_in_use
from reconciler.runtime.llm.prices import find_model
from reconciler.runtime.state import problems
from reconciler.runtime.state.database import open_database
from reconciler.runtime.tools.mcp_launch import launch_fault
from reconciler.runtime.workspace.sandboxes import check_takes_images, host_mode, uses_network
from reconciler.sandbox.backends import choose_backend
from reconciler.sandbox.images.pulling import Pull, check_tools
from reconciler.sandbox.images.store import ImageStore
from reconciler.sandbox.limits import MB, enforcement
from reconciler.sandbox.network.routes import private_hosts, shares_host_network
from reconciler.secrets import host_masker, read_secret
from reconciler.settings import HostSettings, check_settings
from reconciler.text import count, listing


@dataclass(frozen=True)
class Finding(View):
    name: str
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


@host_operation
def doctor(home: Home, actor: Actor, online: bool = False) -> list[Finding]:
    return [*_examine(home.path, home.environ, online), *_recorded_problems(home)]


def _recorded_problems(home: Home) -> Iterator[Finding]:
    """What Gees met when they last ran. They are warnings, since it may have been mended since."""
    try:
        host = home.reader()
        with host.database.read() as connection:
            known = problems.by_gee(connection)
    except GeeError:  # The checks of the home and of the runtime state have said why.
        return
    for name, gee in host.fleet().gees.items() if known else ():
        for problem in known.get(gee.uid, ()):
            yield Finding(
                f"Gee {name}", "warning", f"{problem.message} (seen {stamp(problem.seen_at)})", problem.remedy
            )


def _examine(home: Path, environ: Mapping[str, str], online: bool) -> Iterator[Finding]:
    yield from _settings(environ)
    yield _try("git", partial(_git, environ))
    try:
        fleet = load_applied(home)
    except GeeError as error:
        yield _key(DEFAULT_ENDPOINT, environ, online)
        yield Finding("home", "warning", error.message, error.diagnostics[0].remedy)
        yield _try("sandbox sealed", partial(_sandbox, "sealed", environ))
        yield from _forge_findings((), environ, online)
        return
    gees = [gee.spec for gee in fleet.gees.values()]
    keys = {endpoint: _key(endpoint, environ, online) for endpoint in endpoints_in_use(fleet.settings, gees)}
    yield from keys.values()
    reached = {endpoint for endpoint, key in keys.items() if online and key.status != "error"}
    yield Finding("home", "ok", f"{home}: revision {fleet.revision}, {count(len(fleet.gees), 'Gee')}")
    yield _privacy(home)
    if other := gee_code_daemon(home, environ):
        yield Finding("Gee-Code", "warning", other.message, other.diagnostics[0].remedy)
    yield _disk(home, environ)
    yield _try("runtime state", partial(_database, home, environ))
    for mode in sorted(set(map(host_mode, gees))):
        yield _try(f"sandbox {mode}", partial(_sandbox, mode, environ))
    yield from _confinement(gees, environ)
    users = {(written, host_mode(gee)): gee for gee in gees for written in gee.images}
    for (written, _), gee in sorted(users.items()):
        image = ImageName.parse(written)
        yield _try(f"image {image}", partial(_image, gee, image, home, environ, online))
    side = [fleet.settings.side_model] if fleet.settings.side_model else []
    for name in sorted({*side, *(name for gee in gees for name in named_models(gee))}):
        yield _try(f"model {name}", partial(_model, fleet, name, environ, reached))
    for name in sorted({secret.secret for secret in _secrets(fleet)}):
        yield _try(f"secret {name}", partial(_secret, name, environ))
    servers = {
        (repr(declared), gee.runtime.sandbox): (gee, declared) for gee in gees for declared in gee.mcp_servers
    }
    for gee, server in servers.values():
        allowed = gee.guardrails.permissions.mcp_servers.allows(server.name)
        if allowed and (fault := launch_fault(gee, server, home, environ)):
            yield Finding(f"MCP server {server.name}", "error", fault.message, fault.diagnostics[0].remedy)
    yield from _forge_findings(gees, environ, online)
    yield from _sign_in_findings(fleet, environ) if online else ()
    yield _try("integrity", partial(_integrity, fleet))


def _try(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "ok", check())
    except GeeError as error:
        return Finding(name, "error", error.message, error.diagnostics[0].remedy)


def _settings(environ: Mapping[str, str]) -> Iterator[Finding]:
    """Only what is wrong with them."""
    for name, fault in check_settings(environ):
        yield Finding(name, "error" if fault.severity == "error" else "warning", fault.message, fault.remedy)
    try:
        private_hosts(environ)
    except GeeError as error:
        yield Finding(HostSettings.private_hosts.name, "error", error.message, error.diagnostics[0].remedy)


def _git(environ: Mapping[str, str]) -> str:
    if path := shutil.which("git", path=environ.get("PATH")):
        return path
    raise GeeError("git is not on PATH", "install it")


def _key(endpoint: Endpoint, environ: Mapping[str, str], online: bool) -> Finding:
    name = "API key" if endpoint == DEFAULT_ENDPOINT else f"API key for {endpoint}"
    try:
        access = access_to(endpoint, environ)
        if not online:
            held = {None: "the host's login", NO_KEY: "none is given"}.get(access.key, "set")
            return Finding(name, "ok", f"{held}; not tried against the API")
        if Clients(environ).of(endpoint).try_key():
            return Finding(name, "ok", "the API accepts it")
    except GeeError as error:
        return Finding(name, "error", host_masker(environ)(error.message), error.diagnostics[0].remedy)
    untried = "set, but it could not be tried: the server does not list its models"
    return Finding(name, "warning", untried, f"run a Gee to try it, and check {access.url_source}")


def _privacy(home: Path) -> Finding:
    try:
        return Finding("privacy", "ok", check_private(home))
    except GeeError as error:
        return Finding("privacy", "warning", error.message, error.diagnostics[0].remedy)


def _disk(home: Path, environ: Mapping[str, str]) -> Finding:
    try:
        left = room(home, environ)
    except GeeError as error:
        return Finding("disk", "error", error.message, error.diagnostics[0].remedy)
    if not left.is_low:
        return Finding("disk", "ok", str(left))
    short = shortage(home, left)
    return Finding("disk", "error", f"{short.message}: it has {left}", short.diagnostics[0].remedy)


def _database(home: Path, environ: Mapping[str, str]) -> str:
    database = open_database(home, HostSettings(environ).database_url, read_only=True)
    database.close()
    return database.label


def _sandbox(mode: str, environ: Mapping[str, str]) -> str:
    return f"{choose_backend(mode, environ).name} starts"


def _confinement(gees: list[EffectiveGee], environ: Mapping[str, str]) -> Iterator[Finding]:
    remote = any(server.url for gee in gees for server in gee.mcp_servers)
    if remote or any(map(uses_network, gees)):
        yield _try("proxy", partial(_proxy, environ))
    for name in QUOTAS:
        if any(getattr(gee.guardrails.resource_limits, name) is not None for gee in gees):
            yield Finding(name, "ok", f"enforced {enforcement(environ)[name]}")


def _image(gee: EffectiveGee, name: ImageName, home: Path, environ: Mapping[str, str], online: bool) -> str:
    check_takes_images(gee, environ)
    if image := ImageStore(home).find(name):
        return f"pulled; {image.size / MB:,.0f} MB"
    check_tools(environ)
    if not online:
        return "not pulled yet; skopeo and umoci, which only images need, are installed"
    return f"not pulled yet; its registry has it, as {Pull(name, environ).manifest().download / MB:,.0f} MB"


def _proxy(environ: Mapping[str, str]) -> str:
    from reconciler.sandbox.network.certificates import host_roots

    host_roots(environ)
    opened = sorted(map(str, private_hosts(environ)))
    closed = "private addresses are closed" + (f", but for {listing(opened)}" if opened else "")
    if shares_host_network(environ):
        return f"a Gee whose `hosts` is `all` has this machine's network; to any other, {closed}"
    return closed


def _model(fleet: AppliedFleet, name: str, environ: Mapping[str, str], reached: set[Endpoint]) -> str:
    model = find_model(fleet.settings, name)
    try:
        if model.endpoint in reached:
            Clients(environ).of(model.endpoint).check_model(model)
    except GeeError as error:
        raise GeeError(host_masker(environ)(error.message), error.diagnostics[0].remedy) from None
    return f"{model.id}, at " + ("the Fleet's price" if model.price else "its published price")


def _secrets(fleet: AppliedFleet) -> Iterable[Secret]:
    yield from (hook.url for hook in fleet.settings.notify)
    yield from [fleet.settings.sms.auth_token] if fleet.settings.sms else ()
    for gee in fleet.gees.values():
        yield from gee.spec.credentials.values()
        for server in gee.spec.mcp_servers:
            yield from server.secrets


def _secret(name: str, environ: Mapping[str, str]) -> str:
    read_secret(name, environ)
    return "set"


def _integrity(fleet: AppliedFleet) -> str:
    if held := [gee.name for gee in fleet.gees.values() if unsound(gee)]:
        raise GeeError(f"held, since guardrails or a mission were edited: {listing(held)}", "run `gee apply`")
    return "guardrails and missions are as applied"


def _sign_in_findings(fleet: AppliedFleet, environ: Mapping[str, str]) -> Iterator[Finding]:
    """The warnings are no errors, since a `sub` can look like an address, and groups can come unasked."""
    settings, access = HostSettings(environ), fleet.settings.access
    try:
        if not settings.oidc_issuer:
            return
        yield Finding("sign-in", "ok", check_provider(environ))
        if any(entry.groups for entry in access) and refuses_groups(environ):
            message = "`access` names groups, and the provider refuses the scope `groups`"
            yield Finding("roles by group", "warning", message, "give it to this client there")
        addresses = sorted({user for entry in access for user in entry.users if "@" in user})
        if addresses and not settings.oidc_verifies_email:
            message = f"`access` names addresses, which count for nothing: {listing(addresses, 3)}"
            remedy = f"if the provider verifies addresses, set {HostSettings.oidc_verifies_email.name}=true"
            yield Finding("roles by address", "warning", message, remedy)
    except GeeError as error:
        yield _finding("sign-in", "error", error)


@dataclass
class _Needs:
    """What the fleet asks of one repository."""

    watched: bool = False
    for_collaborators: bool = False
    """Whether a Trigger passes over the events of whoever is not proven to have write access."""
    pushes: bool = False
    uses_issues: bool = False
    labels: set[str] = field(default_factory=set)


def _forge_findings(
    gees: Sequence[EffectiveGee], environ: Mapping[str, str], online: bool
) -> Iterator[Finding]:
    needs = _needs(gees)
    try:
        settings = forge_settings(environ)  # It refuses a forge that has no adapter, used or not.
        if not (needs or any(map(_posts_on_the_forge, gees))):
            return
        if settings is None:
            raise no_token()
        with closing(connect(settings)) as forge:
            said = f" accepts the token, as {forge.login}" if online else "; its token is set, not tried"
            yield Finding("forge", "ok", settings.api_url + said)
            yield from _repo_findings(forge, needs, online)
    except GeeError as error:
        yield _finding("forge", "error", error)


def _posts_on_the_forge(gee: EffectiveGee) -> bool:
    return gee.autonomous.pr_workflow != "off" or bool(gee.forge)


def _needs(gees: Sequence[EffectiveGee]) -> dict[str, _Needs]:
    """By the repository's URL."""
    needs: dict[str, _Needs] = defaultdict(_Needs)
    for gee in gees:
        for trigger in gee.triggers.values():
            for url in trigger.repos:
                needs[url].watched = True
                needs[url].for_collaborators |= not trigger.from_anyone and any(
                    kind != "check.failed" for kind in trigger.forge_events
                )
                needs[url].uses_issues |= any(kind.startswith("issue.") for kind in trigger.event)
        for repo in gee.repos if _posts_on_the_forge(gee) else ():
            needs[repo.url].pushes |= not gee.refusal("OpenPullRequest")
            needs[repo.url].uses_issues |= not gee.refusal("CreateIssue")
            needs[repo.url].labels.update(() if gee.refusal("Label") else gee.forge_labels)
    return needs


def _repo_findings(forge: Forge, needs: dict[str, _Needs], online: bool) -> Iterator[Finding]:
    for url, need in sorted(needs.items()):
        name = forge.name_of(url)
        if name is None and need.watched:
            yield _finding("Trigger", "error", no_forge(url, forge))
        if name and online:
            repository = forge.repository(name)
            try:
                yield _access(repository, need)
            except ForgeError as error:
                yield _finding(f"repo {name}", "error", error)
            try:
                shortfall = repository.access.probe(forge.login)
            except ForgeError as error:
                shortfall = error
            if shortfall:
                yield _finding(
                    f"collaborators of {name}", "error" if need.for_collaborators else "warning", shortfall
                )


def _access(repository: Repository, need: _Needs) -> Finding:
    name = f"repo {repository.name}"
    if (current := repository.current_name()).lower() != repository.name.lower():
        return Finding(name, "error", f"it has been renamed to {current}", "correct its URL in the manifests")
    # Who may not push may add labels only with a role that no forge tells of.
    repository.check_access(pushes=need.pushes or bool(need.labels), uses_issues=need.uses_issues)
    missing, doubt = repository.check_labels(need.labels) if need.labels else ([], None)
    if missing and doubt:
        message = f"cannot tell whether it has the labels {listing(missing)}: {doubt.message}"
        return Finding(name, "warning", message, doubt.diagnostics[0].remedy)
    if missing:
        message = f"it lacks labels that `forge_labels` names: {listing(missing)}"
        return Finding(name, "error", message, "create them there")
    return Finding(name, "ok", "the token can read its pull requests and checks")


def _finding(name: str, status: Literal["warning", "error"], error: GeeError) -> Finding:
    return Finding(name, status, error.message, error.diagnostics[0].remedy)
