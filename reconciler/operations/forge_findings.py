"""What `doctor` finds of the forge, and of the repositories that Gees use on it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.forge.adapters import connect
from reconciler.forge.base import Forge, Repository
from reconciler.forge.errors import ForgeError
from reconciler.forge.settings import forge_settings, no_token
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.forges import no_forge
from reconciler.text import listing


class ForgeFinding(NamedTuple):
    name: str
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


@dataclass
class _Needs:
    """What the fleet asks of one repository."""

    watched: bool = False
    pushes: bool = False
    uses_issues: bool = False
    labels: set[str] = field(default_factory=set)


def forge_findings(
    gees: Sequence[EffectiveGee], environ: Mapping[str, str], online: bool
) -> Iterator[ForgeFinding]:
    needs = _needs(gees)
    try:
        settings = forge_settings(environ)  # It refuses a forge that has no adapter, used or not.
        if not (needs or any(map(_posts_on_the_forge, gees))):
            return
        if settings is None:
            raise no_token()
        with closing(connect(settings)) as forge:
            said = f" accepts the token, as {forge.login}" if online else "; its token is set, not tried"
            yield ForgeFinding("forge", "ok", settings.api_url + said)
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
                needs[url].uses_issues |= any(kind.startswith("issue.") for kind in trigger.event)
        for repo in gee.repos if _posts_on_the_forge(gee) else ():
            needs[repo.url].pushes |= not gee.refusal("OpenPullRequest")
            needs[repo.url].uses_issues |= not gee.refusal("CreateIssue")
            needs[repo.url].labels.update(() if gee.refusal("Label") else gee.forge_labels)
    return needs


def _repo_findings(forge: Forge, needs: dict[str, _Needs], online: bool) -> Iterator[ForgeFinding]:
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
                yield _finding(f"collaborators of {name}", "warning", shortfall)


def _access(repository: Repository, need: _Needs) -> ForgeFinding:
    name = f"repo {repository.name}"
    if (current := repository.current_name()).lower() != repository.name.lower():
        return ForgeFinding(
            name, "error", f"it has been renamed to {current}", "correct its URL in the manifests"
        )
    # Who may not push may add labels only with a role that no forge tells of.
    repository.check_access(pushes=need.pushes or bool(need.labels), uses_issues=need.uses_issues)
    missing, doubt = repository.check_labels(need.labels) if need.labels else ([], None)
    if missing and doubt:
        message = f"cannot tell whether it has the labels {listing(missing)}: {doubt.message}"
        return ForgeFinding(name, "warning", message, doubt.diagnostics[0].remedy)
    if missing:
        message = f"it lacks labels that `forge_labels` names: {listing(missing)}"
        return ForgeFinding(name, "error", message, "create them there")
    return ForgeFinding(name, "ok", "the token can read its pull requests and checks")


def _finding(name: str, status: Literal["warning", "error"], error: GeeError) -> ForgeFinding:
    return ForgeFinding(name, status, error.message, error.diagnostics[0].remedy)
