"""What changed in git for one unit, field by field."""

from collections.abc import Iterator
from typing import Any

from reconciler.layout.forms import same
from reconciler.layout.units import Unit
from reconciler.plan.model import FieldChange
from reconciler.plan.records import digest
from reconciler.resolve.guardrails import COST_LIMIT, COST_SETTING, own_limits
from reconciler.resolve.later_fields import unused
from reconciler.resolve.provenance import COST_PATHS
from reconciler.resolve.templates import Templates
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Model
from reconciler.resources.files import Blob, flatten
from reconciler.resources.gee import GeeSpec, McpServer, Profile
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import Metadata
from reconciler.resources.specs import EndeavorSpec
from reconciler.resources.variables import Credential

Path = tuple[str, ...]
_BY_NAME = ("repos", "supporting_agents", "mcp_servers", "flights", "swarms")

_FREE_FORM = ("settings", "extra")
_IN_ORDER = ("clusters", "args", "extends", "notify", "access")


class Describer:
    """A unit of one fleet as plain values, in which two spellings of the same thing are equal."""

    def __init__(self, fleet: FleetView) -> None:
        self._fleet = fleet
        self._templates = Templates(fleet.resources)

    def spec(self, unit: Unit) -> Any:
        """With templates applied."""
        key = unit.declared_by
        if key is None:
            return EndeavorSpec()
        return self._templates.own_spec(key)[0] if unit.gee else self._fleet.spec(key)

    def metadata(self, unit: Unit) -> Metadata:
        key = unit.declared_by
        return self._fleet.resources[key].resource.metadata if key else Metadata(name=unit.key.name)

    def as_written(self, unit: Unit) -> list[str]:
        return [part.model_dump_json(exclude_unset=True) for part in (self.metadata(unit), self.spec(unit))]

    def declared(self, unit: Unit) -> dict[str, Any]:
        """Its metadata and spec, with defaults filled in."""
        spec = self.spec(unit)
        values = _plain(spec)
        if isinstance(spec, GeeSpec):
            limits, own = values["guardrails"]["resource_limits"], own_limits(spec)
            limits |= {name: value for name, value in own.items() if limits[name] is None}
            if COST_SETTING not in spec.autonomous.model_fields_set:
                values["autonomous"][COST_SETTING] = own[COST_LIMIT]
        if unit.gee:
            del values["replicas"]
        return {
            "metadata": _plain(self.metadata(unit), ("labels", "prevent_delete", "owned_by")),
            "spec": values,
        }

    def effective(self, unit: Unit, other: Unit) -> dict[str, Any]:
        """Of a Gee, without the fields that are plainly the same in the other."""
        if unit.gee:
            same_in = (
                name for name in Profile.model_fields if getattr(unit.gee, name) == getattr(other.gee, name)
            )
            left_out = set(same_in).difference(_FREE_FORM)
            return _plain(unit.gee, tuple(name for name in Profile.model_fields if name not in left_out)) | {
                "triggers": tuple(unit.gee.triggers)
            }
        return {"gees": unit.members} if unit.key.kind in ("Team", "Endeavor", "Objective") else {}

    def first_fields(self, unit: Unit) -> list[FieldChange]:
        """What a new unit sets."""
        given = {
            "metadata": _given(self.metadata(unit), "name", "renamed_from"),
            "spec": _given(self.spec(unit)),
        }
        if unit.gee:
            given["spec"].pop("replicas", None)
        return [
            FieldChange((part, name), None, value) for part in given for name, value in given[part].items()
        ]


def changed_fields(before: Describer, old: Unit, after: Describer, new: Unit) -> list[FieldChange]:
    unedited = before.as_written(old) == after.as_written(new)
    declared = [] if unedited else list(differences(before.declared(old), after.declared(new)))
    explained = {change.path[1:]: change for change in declared}
    inherited = [
        change._replace(path=("effective", *change.path))
        for change in differences(before.effective(old, new), after.effective(new, old))
        if not _repeats(change, explained.get(change.path))
    ]
    setting, limit = (explained.get(path) for path in reversed(COST_PATHS))
    if setting and limit and setting[1:] == limit[1:]:
        # Two names for one limit: show the one that the manifest uses.
        specs = before.spec(old), after.spec(new)
        uses_setting = any(COST_SETTING in spec.autonomous.model_fields_set for spec in specs)
        declared.remove(limit if uses_setting else setting)
    return declared + inherited


def _repeats(effective: FieldChange, declared: FieldChange | None) -> bool:
    if effective.path == ("autonomous", COST_SETTING):
        return True  # It mirrors the limit in `guardrails`.
    if declared is None:
        return False
    if isinstance(effective.after, tuple) and isinstance(effective.before, tuple):
        return {*effective.after} ^ {*effective.before} == {*declared.after} ^ {*declared.before}
    return same(effective.before, declared.before) and same(effective.after, declared.after)


def _given(model: Model, *left_out: str) -> dict[str, Any]:
    names = (name for name in type(model).model_fields if name in model.model_fields_set)
    return {
        name: _value(name, getattr(model, name), only_given=True) for name in names if name not in left_out
    }


def _plain(model: Model, names: tuple[str, ...] = ()) -> dict[str, Any]:
    return {name: _value(name, getattr(model, name)) for name in names or type(model).model_fields}


def _value(name: str, value: Any, only_given: bool = False) -> Any:
    if value is None or isinstance(value, str | int | float) or name in _FREE_FORM:
        return value
    if isinstance(value, Model):
        if isinstance(value, Permission):
            mode = value.mode if value.items else "all" if value.open_ended else "none"
            return {"mode": mode, "items": value.items} | ({"but": value.but} if value.but else {})
        if only_given:
            return _given(value)
        plain = _plain(value)
        if isinstance(value, Credential | McpServer):  # These are shown whole, so blanks would be noise.
            return {key: item for key, item in plain.items() if unused(value).get(key) is not True}
        return plain
    if name == "files":
        return {path: _blob(blob) for path, blob in flatten(value).items()}
    if isinstance(value, dict):
        return {key: _value("", item, only_given) for key, item in value.items()}
    if name == "call_rules":
        return tuple(map(str, value))
    items = [_value("", item, only_given) for item in value]
    if name in _BY_NAME and not (items and isinstance(items[0], str)):
        return {item.pop("url" if name == "repos" else "name"): item for item in items}
    return items if name in _IN_ORDER else tuple(items)


def _blob(blob: Blob) -> Any:
    content = blob.content
    shown = content if isinstance(content, str) else describe_bytes(content)
    return {"executable": True, "content": shown} if blob.executable else shown


def describe_bytes(data: bytes) -> str:
    return f"({len(data):,} bytes, SHA-256 {digest(data)[:16]})"


def differences(before: Any, after: Any, path: Path = ()) -> Iterator[FieldChange]:
    if same(before, after):
        return
    if not (isinstance(before, dict) and isinstance(after, dict)):
        yield FieldChange(path, before, after)
    elif path and path[-1] in _FREE_FORM and len(path) <= 2:
        yield from json_differences(before, after, path)
    else:
        for key in {**before, **after}:
            yield from differences(before.get(key), after.get(key), (*path, key))


def json_differences(before: Any, after: Any, path: Path = ()) -> list[FieldChange]:
    """In JSON of any shape, where a list's order counts and null is a value."""
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    tree = DeepDiff(
        before,
        after,
        view="tree",
        threshold_to_diff_deeper=0,
        zip_ordered_iterables=True,
        ignore_private_variables=False,
    )
    found = [
        FieldChange(
            (*path, *map(str, level.path(output_format="list"))),
            None if level.t1 is notpresent else level.t1,
            None if level.t2 is notpresent else level.t2,
        )
        for levels in tree.values()
        for level in levels
        if not same(level.t1, level.t2)
    ]
    return sorted(found, key=lambda change: change.path) or [FieldChange(path, before, after)]
