"""Notes on a change that gives work or prompt text to Gees whose own manifests it leaves alone.

That widens nothing, so no verdict shows it, and CODEOWNERS cannot see whom a file reaches. A resource in an
owned folder gets no note, since it reaches only that folder's Gees.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from reconciler.diagnostics import Diagnostic, in_reading_order
from reconciler.resolve.authority.sides import Side, Version
from reconciler.resolve.provenance import Path, SpecLocation, value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.text import listing

_PROMPT_TEXTS = ("mission", "instructions", "rules", "beliefs", "heartbeat", "role", "description")
_WORK = {"Objective": ("title", "description"), "Trigger": ("task",)}


def steering_notes(
    before: FleetView,
    after: FleetView,
    moved: Mapping[Key, Key],
    touched: Collection[str],
    edited: Collection[Key],
) -> tuple[Diagnostic, ...]:
    """`moved` and `touched` are as for `compare`. `edited` are the resources that the change writes."""
    shared = {
        key for key in edited if key.kind != "Gee" and key in after.resources and not after.owner_of(key)
    }
    if not shared:
        return ()
    new = Version(after, {now: was for was, now in moved.items()})
    given: dict[tuple[SpecLocation, str], list[str]] = defaultdict(list)
    for source, what, name in (*_work(before, new, shared), *_prompt_text(before, new, touched, shared)):
        if source.resource in shared and _is_bystander(before, new, name):
            given[source, what].append(name)
    return in_reading_order(
        Diagnostic(
            f"{source.resource} gives {what} to {listing(sorted(set(names)))}",
            "their own manifests are unchanged, so whoever answers for them may not see this",
            source.location(after),
            "note",
        )
        for (source, what), names in given.items()
    )


def _is_bystander(before: FleetView, new: Version, name: str) -> bool:
    """Whether the Gee was there before, with the manifest that it has now."""
    key = Key("Gee", new.fleet.outlines[name].declared_as)
    if name not in before.gees or key not in before.resources:
        return False
    if key.name in getattr(new.fleet, "spared", ()):
        return True
    return bool(before.spec(key) == new.fleet.spec(key))


def _work(
    before: FleetView, new: Version, shared: Collection[Key]
) -> Iterator[tuple[SpecLocation, str, str]]:
    after = new.fleet
    for key in shared:
        spec, old_key = after.spec(key), new.other_key(key)
        if key.kind == "Fleet" and spec.guidance and spec.guidance != before.settings.guidance:
            yield from ((SpecLocation(key, ("guidance",)), "prompt text", name) for name in after.outlines)
        if key.kind not in _WORK or getattr(spec, "closed", None):
            continue
        old = before.spec(old_key) if old_key in before.resources else None
        reworded = [field for field in _WORK[key.kind] if old and getattr(old, field) != getattr(spec, field)]
        had: Collection[str] = ()
        if old and not reworded and not getattr(old, "closed", None):
            if old.assign == spec.assign:
                continue
            had = before.selected(old.assign, before.owner_of(old_key))
        source = SpecLocation(key, (reworded[0] if reworded else "assign",))
        yield from ((source, "work", name) for name in after.selected(spec.assign) if name not in had)


def _prompt_text(
    before: FleetView, new: Version, touched: Collection[str], shared: Collection[Key]
) -> Iterator[tuple[SpecLocation, str, str]]:
    if all(key.kind in _WORK for key in shared):
        return
    for name in sorted(touched):
        if name not in before.gees or name not in new.fleet.gees:
            continue
        was, now = before.gees[name], Side(new, new.fleet.gees[name])
        paths: list[Path] = [(field,) for field in _PROMPT_TEXTS if getattr(now.gee, field)]
        for field in ("never_do", "always_do"):
            paths += [("guardrails", field, rule) for rule in getattr(now.gee.guardrails, field)]
        for path in (path for path in paths if value_at(was, path) != value_at(now.gee, path)):
            for source in now.provenance.of(path):
                field_path = source.path[:-1] if path[0] == "guardrails" else source.path
                yield source._replace(path=field_path), "prompt text", name
