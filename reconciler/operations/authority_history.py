"""Which revisions changed what a Gee may do, and who applied them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from reconciler.diagnostics import GeeError
from reconciler.home.store import Revision
from reconciler.home.stored import StoredFleet
from reconciler.home.versions import Revisions
from reconciler.operations.access import Scope
from reconciler.operations.inspection import moment_of
from reconciler.operations.questions import tool_reason
from reconciler.operations.reconcile.history import Gain
from reconciler.resolve.access import Access, check_tool, question


@dataclass(frozen=True)
class AuthorityChange:
    revision: Revision
    verdict: str
    """Empty for the oldest revision that is kept, if the Gee is older."""
    reasons: list[tuple[str, str, str]]
    """Each is `wider` or `narrower`, what, and why."""
    answer: str = ""
    """With a tool: what `can-i` said from then on."""
    allowed: bool = False


def changes_to(scope: Scope, gee: str, tool: str = "") -> list[AuthorityChange]:
    """Newest first, through renames. With a tool, only those that changed what the Gee may do with it.

    Each revision is asked about the tool, since one that lifts a denial or a level does not name it.
    """
    name, applied, now = scope.gee(gee).name, scope.home.fleet().stored, moment_of(None)
    if tool:
        check_tool(applied, tool)
    lineage = [(applied, name), *Revisions(applied).earlier_with(applied, name)]
    changes: list[AuthorityChange] = []
    standing_before = None
    for fleet, name_then in reversed(lineage):
        verdict, reasons = _recorded(fleet, name_then)
        revision = fleet.snapshot.revision
        assert revision
        if not tool:
            if verdict:
                changes.append(AuthorityChange(revision, verdict, reasons))
        elif access := _asked(fleet, name_then, tool, now):
            allowed = not (access.refusal or access.caveat)
            standing = allowed and (access.approval, [str(rule) for rule in access.rules])
            if standing != standing_before:
                answer = tool_reason(access) + (f", but {access.caveat}" if access.caveat else "")
                changes.append(AuthorityChange(revision, verdict, reasons, answer, allowed))
            standing_before = standing
    return changes[::-1]


def widenings_with(gains: Sequence[Gain], text: str) -> list[Gain]:
    """Those of a Gee whose name has the text, or else with a reason that has it."""
    wanted, found = text.strip().lower(), []
    for gain in gains:
        if gain.verdict not in ("wider", "mixed", "new"):
            continue
        if gees := [name for name in gain.gees if wanted in name]:
            found.append(replace(gain, gees=gees))
        elif reasons := [reason for reason in gain.reasons if wanted in " ".join(reason[1:]).lower()]:
            found.append(replace(gain, reasons=reasons))
    return found


def _recorded(fleet: StoredFleet, name: str) -> tuple[str, list[tuple[str, str, str]]]:
    for verdict, gees, reasons in fleet.snapshot.authority_groups() or ():
        if name in gees:
            return verdict, [(effect, what, why) for effect, what, why in reasons]
    return "", []


def _asked(fleet: StoredFleet, name: str, tool: str, now: datetime) -> Access | None:
    """None if that revision is damaged."""
    with suppress(GeeError):
        access = question(fleet, name, tool, None, None, None, now)
        return access if isinstance(access, Access) else None
    return None
