"""Drift, brought back into git as an edit of the manifests."""

from collections.abc import Iterator
from functools import partial

from reconciler.actor import Actor
from reconciler.authoring.placing import Drift, Unplaced, place
from reconciler.authoring.proposals import Destination, Proposed, carry_out
from reconciler.diagnostics import Conflict, Diagnostic, GeeError
from reconciler.editing.draft import Draft
from reconciler.editing.edit import Edit
from reconciler.home.live import LiveFiles
from reconciler.layout.paths import HASH_FILES, MISSION, PROSE_FILES
from reconciler.markdown import code_span
from reconciler.operations.arguments import gees_named
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.planning import Request, diff
from reconciler.resources.kinds import Key
from reconciler.text import count, listing

_NO_SUCH_VALUE = (
    "its manifest cannot give it that value: another scope, a default or another edit stands in the way"
)


@host_operation
def capture(home: Home, actor: Actor, gee: str | None, destination: Destination) -> Proposed:
    only = None if gee is None else {Key("Gee", one.name) for one in gees_named(home.fleet(), gee)}
    return carry_out(home, destination, partial(_captured, home, actor, only))


def _drift(home: Home, actor: Actor, draft: Draft) -> list[Drift]:
    proposal = diff(home, actor, Request(draft.manifests()))
    if proposal.unfinished:
        raise Conflict("an apply is unfinished, so drift cannot be told", "run `gee apply` first")
    fields = ((change, field) for change in proposal.plan.drifted for field in change.fields if field.drift)
    return list(dict.fromkeys(one for pair in fields for one in Drift.all_of(*pair)))


def _captured(home: Home, actor: Actor, only: set[Key] | None, original: Draft) -> Proposed:
    found = [one for one in _drift(home, actor, original) if only is None or one.key in only]
    # A hash follows its file.
    wanted = [one for one in found if one.file not in HASH_FILES.values()]
    left: dict[Drift, str] = {}
    draft = _placed(home, actor, original, wanted, left)
    placed = [one for one in wanted if one not in left]
    edit = draft.finish([one.key.name for one in placed if one.key.kind == "Gee"])
    told = {(one.key, HASH_FILES.get(one.file)) for one in wanted}
    left |= {
        one: "only the hash differs" for one in found if one not in wanted and (one.key, one.file) not in told
    }
    findings = [
        Diagnostic(f"{one} was not captured: {why}", "the next apply puts it back", severity="warning")
        for one, why in left.items()
    ]
    findings += _shared_texts(edit, placed)
    introduction = (
        f"`gee capture` found these edits in the home: {listing(map(code_span, map(str, placed)), 30)}. "
        "Whoever can write the home may have made them, so read them as you would a stranger's."
    )
    names = listing(dict.fromkeys(str(one.key) for one in placed), 3)
    shortfall = f"{count(len(left), 'edit')} in the home could not be captured" if left else ""
    return Proposed(edit, f"Keep what was edited by hand in {names}", introduction, findings, shortfall)


def _shared_texts(edit: Edit, placed: list[Drift]) -> Iterator[Diagnostic]:
    edited = {(one.key, one.file) for one in placed}
    for key in dict.fromkeys(one.key for one in placed if one.key.kind == "Gee"):
        was, now = edit.before.gees.get(key.name), edit.after.gees.get(key.name)
        for field, file in {"mission": MISSION, **PROSE_FILES}.items() if was and now else ():
            if (key, file) not in edited and getattr(was, field) != getattr(now, field):
                message = f"this also changes the {field} of {key}, which comes from the same text"
                yield Diagnostic(message, "give each field a file of its own", severity="warning")


def _placed(home: Home, actor: Actor, original: Draft, wanted: list[Drift], left: dict[Drift, str]) -> Draft:
    """Only those edits stay that a plan then shows to have ended their drift."""
    live, alone = LiveFiles(home.path), set[Drift]()

    def attempt(drifts: list[Drift]) -> Draft:
        draft = original.copy()
        for one in drifts:
            trial = draft.copy()
            try:
                place(trial, home.fleet().stored, live, one, alone=one in alone)
                draft = trial
            except (Unplaced, GeeError) as error:
                left[one] = error.message if isinstance(error, GeeError) else str(error)
        return draft

    while True:
        trying = [one for one in wanted if one not in left]
        draft = attempt(trying)
        try:
            remaining = set(_drift(home, actor, draft)) if trying else set()
        except GeeError:
            invalid = {one: why for one in trying if one not in left and (why := _fault(attempt([one])))}
            if not invalid:
                raise
            left |= invalid
            continue
        if failed := [one for one in trying if one in remaining and one not in left]:
            left |= dict.fromkeys(failed, _NO_SUCH_VALUE)
            continue
        placed = [drift for drift in trying if drift not in left and drift.key.kind == "Gee"]
        suspects = placed if placed and draft.finish().plan.authority.widened() else []
        spreading = {
            drift: names for drift in suspects if (names := _others_widened(attempt([drift]), drift))
        }
        if not spreading:
            return draft
        for drift, names in spreading.items():
            if drift in alone:
                left[drift] = f"it would give more authority to {listing(names)}, which shares that value"
            alone.add(drift)


def _others_widened(draft: Draft, drift: Drift) -> list[str]:
    """Replicas have one manifest, so they count as one Gee."""
    return draft.finish().plan.authority.widened([draft.fleet.gees[drift.key.name].declared_as])


def _fault(draft: Draft) -> str:
    try:
        draft.finish()
    except GeeError as error:
        return next(one.message for one in error.diagnostics if one.severity == "error")
    return ""
