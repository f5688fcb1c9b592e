"""Which value of which manifest an edit in the home stands for."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from reconciler.editing.draft import Draft
from reconciler.editing.gees import leave, own_key
from reconciler.home.live import LiveFiles
from reconciler.layout import paths
from reconciler.layout.forms import ABSENT, dig, leaves, read_json
from reconciler.layout.render import MODE_KEYS
from reconciler.layout.secrets import masked
from reconciler.plan.model import Change, FieldChange
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.provenance import COST_PATHS, Path, Provenance, SpecLocation, item_name, value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.guardrails import RULE_LISTS
from reconciler.resources.kinds import Key
from reconciler.resources.secret_forms import without_secrets
from reconciler.text import listing, prose

_TEXT_FIELDS = {paths.MISSION: "mission", paths.GUIDANCE: "guidance"} | {
    file: field for field, file in paths.PROSE_FILES.items()
}
_PREFIXES = {paths.GUARDRAILS: ("guardrails",), paths.SETTINGS: ("settings",)}
_ITEM_BY_ITEM = (
    ("teams",),
    ("endeavors",),
    ("repos",),
    ("gees",),
    *(("guardrails", name) for name in RULE_LISTS),
)
_BY_HAND = ("name", "id", "mcp_servers", "call_rules", "assign_all")


class Unplaced(Exception):
    """Says why no manifest can take an edit."""


class Drift(NamedTuple):
    key: Key
    file: str
    path: Path
    """Within a JSON file."""
    summary: str
    """What is wrong with the file, if that is not a value in it."""

    @classmethod
    def all_of(cls, change: Change, field: FieldChange) -> Iterator[Self]:
        assert field.file
        added = field.before if isinstance(field.before, dict) and field.after is None else None
        for path in dict(leaves(added, field.path)) if added else [field.path]:
            # A permission is one value, and so is each field of an agent.
            depth = 2 if path[:1] == ("permissions",) else 1 if field.file.startswith("agents/") else None
            yield cls(change.key, field.file, path[:depth], field.summary)

    def __str__(self) -> str:
        return f"{'.'.join(self.path)} in " * bool(self.path) + f"{self.file} of {self.key}"


def place(draft: Draft, applied: FleetView, live: LiveFiles, drift: Drift, *, alone: bool) -> None:
    """With `alone`, a Gee's value goes into its own manifest, though a template sets it."""
    key, root = drift.key, paths.root_of(*drift.key) or ""
    file = live.read(root if drift.file == root else paths.join(root, drift.file))
    gee = draft.fleet.gees.get(key.name) if key.kind == "Gee" else None
    if drift.summary or file is None:
        raise Unplaced(f"the file {drift.summary or 'is missing'}")
    if not (gee and key.name in applied.gees) and not (
        key in draft.fleet.resources and key in applied.resources
    ):
        raise Unplaced("no manifest declares it under that name")
    if not drift.path and drift.file not in _TEXT_FIELDS and gee:
        _place_attachment(draft, applied, gee, drift.file, file.data)
        return
    path, value = _spec_path(drift, gee), _value(drift, file.data)
    old, new = (fleet.gees[key.name] if gee else fleet.spec(key) for fleet in (applied, draft.fleet))
    if value_at(old, path) != value_at(new, path):
        raise Unplaced("git has changed it too")
    if path in _ITEM_BY_ITEM:
        listed = draft.fleet.members[key] if path == ("gees",) else map(item_name, value_at(new, path))
        _place_items(draft, key, gee, path, set(listed), value or [])
    else:
        for owner in _owners(Provenance(draft.fleet, gee), path) if gee else [SpecLocation(key, path)]:
            draft.set(
                own_key(gee) if gee and alone and path[0] != "supporting_agents" else owner.resource,
                owner.path,
                value,
            )


def _spec_path(drift: Drift, gee: EffectiveGee | None) -> Path:
    file, path = drift.file, drift.path
    if not path:
        return (_TEXT_FIELDS[file],)
    if (path[0] in _BY_HAND or path == ("permissions",)) and file != paths.SETTINGS:
        raise Unplaced(f"`{path[0]}` has another form in a manifest, so change it there by hand")
    if gee and file.startswith("agents/"):
        return "supporting_agents", file.removeprefix("agents/").removesuffix(".json"), *path
    if file == paths.MODE and path[0] not in MODE_KEYS:
        return "extra", *path
    if drift.key.kind == "Objective" and path[0].startswith("assigned_"):
        return "assign", path[0].removeprefix("assigned_"), *path[1:]
    return *_PREFIXES.get(file, ()), *path


def _value(drift: Drift, data: bytes) -> Any:
    if not drift.path:
        return prose(_text(data))
    value = dig(read_json(data), drift.path)
    if masked(value, drift.path) != value and drift.path[0] != "permissions":
        raise Unplaced("it seems to hold a secret")
    if drift.path[0] == "permissions" and isinstance(value, dict) and value.get("mode") in ("all", "none"):
        return {"mode": value["mode"]}
    return None if value is ABSENT else value


def _text(data: bytes, errors: str = "strict") -> str:
    try:
        text = data.decode(errors=errors)
    except UnicodeDecodeError:
        raise Unplaced("it is not UTF-8 text") from None
    if without_secrets(text) != text:
        raise Unplaced("it seems to hold a secret")
    return text


def _owners(provenance: Provenance, path: Path) -> list[SpecLocation]:
    """The Gee or its template. What another scope sets is for all of that scope's Gees."""
    sources = provenance.of(path)
    if others := [one for one in sources if one.resource not in provenance.layers]:
        raise Unplaced(
            f"{listing(f'{one.resource} ({one.location(provenance.fleet)})' for one in others)} sets it"
        )
    if path[0] == "supporting_agents":
        return [SpecLocation(one.resource, path) for one in provenance.own(path[:2])]
    own = sources if path == ("mission",) else provenance.own(*(COST_PATHS if path in COST_PATHS else [path]))
    return own or [SpecLocation(provenance.key, path)]


def _place_items(
    draft: Draft, key: Key, gee: EffectiveGee | None, path: Path, listed: set[str], wanted: Any
) -> None:
    if not (isinstance(wanted, list) and all(isinstance(item, str) for item in wanted)):
        raise Unplaced("it is not a list of names")
    provenance = Provenance(draft.fleet, gee) if gee else None
    owner = provenance.key if provenance else key
    if provenance and path == ("repos",):  # This list replaces a template's, where the others add to it.
        owner = next((one.resource for one in provenance.own(path)), owner)
    for item in sorted(set(wanted) - listed):
        draft.add_item(owner, path, item)
    for item in sorted(listed - set(wanted)):
        if path == ("gees",):
            leave(draft, draft.fleet.gees[item], f"{key.kind.lower()}s", key.name)
            continue
        sources = provenance.of((*path, item)) if provenance else [SpecLocation(key, path)]
        if provenance and (
            others := [one.resource for one in sources if one.resource not in provenance.layers]
        ):
            raise Unplaced(f"{listing(map(str, others))} sets '{item}'")
        for source in sources:
            draft.remove_item(source.resource, path, item)


def _place_attachment(draft: Draft, applied: FleetView, gee: EffectiveGee, file: str, data: bytes) -> None:
    _text(data, "replace")
    for entry, blobs in gee.files.items():
        for inner in blobs:
            if paths.join(entry, inner) == file:
                if applied.gees[gee.name].files.get(entry, {}).get(inner) != blobs[inner]:
                    raise Unplaced("git has changed it too")
                (owner,) = Provenance(draft.fleet, gee).own(("files", entry))
                draft.set_attachment(owner.resource, entry, inner, data)
                return
    raise Unplaced("no manifest declares it")
