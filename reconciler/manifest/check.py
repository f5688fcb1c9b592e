"""One document against its kind's model, with each fault as a diagnostic."""

import re
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reconciler.diagnostics import Diagnostic, FieldPath, nearest, suggest
from reconciler.manifest.nodes import Map, YamlDocument
from reconciler.manifest.overlays import is_unset
from reconciler.resources.base import UNSET
from reconciler.resources.kinds import API_VERSION, MANIFEST_KINDS, Resource
from reconciler.resources.shape import ANY_ITEM, field_paths
from reconciler.text import shorten

_WHOLE = "a whole number", "write digits only, such as 30"
_NUMBER = "a finite number", "write digits with no unit or comma, such as 5 or 0.25"
_BOOLEAN = "true or false", "write true or false"
_MAPPING = "a mapping", "write `key: value` lines, indented under it"
_EXPECTED = {
    "string_type": ("text", "quote text that holds ': ' or starts with [ or {, and remove empty items"),
    "tuple_type": ("a list", "write [a, b], or one `- item` a line"),
    "string_pattern_mismatch": ("a user name", "use letters, digits, dots, - and _"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float", "int_parsing_size"), _WHOLE),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), _NUMBER),
    **dict.fromkeys(("bool_parsing", "bool_type"), _BOOLEAN),
    **dict.fromkeys(("dict_type", "model_type"), _MAPPING),
}
# For the mappings that people most often write as a word or a list.
_SHAPES = {
    **dict.fromkeys(
        ("Permission", "HostPermission", "RepoPermission"),
        "write {mode: only, items: [a, b]}; the other modes are exclude, all and none",
    ),
    **dict.fromkeys(("Secret", "Credential"), "write {secret: NAME}"),
    "CallRule": 'write {ask: [Bash], except: ["ls *"]}, or {deny: [TOOL], matching: [PATTERN]}',
}
_REQUIRED_FIELDS = {
    "Guardrail": {"applies_to": "all"},
    "Objective": {"title": "-"},
    "Trigger": {"event": "webhook", "assign": "all"},
    "Test": {"gee": "-"},
}
_MOST_FAULTS = 200


def check(document: YamlDocument, problems: list[Diagnostic]) -> Resource | None:
    """The resource or, where it has faults, its sound part, so that references can still be checked."""
    root = document.root
    kind = _kind(document, problems)
    if kind is None:
        return None
    try:
        return MANIFEST_KINDS[kind].model_validate(root)
    except ValidationError as error:
        faults = error.errors(include_url=False)
    problems += [_diagnostic(document, kind, fault) for fault in faults[:_MOST_FAULTS]]
    return _sound_part(kind, root, [_path(fault) for fault in faults])


def _kind(document: YamlDocument, problems: list[Diagnostic]) -> str | None:
    kinds = f"the kinds are {', '.join(MANIFEST_KINDS)}"
    kind = document.root.get("kind") if isinstance(document.root, Map) else None
    if isinstance(kind, str) and kind in MANIFEST_KINDS:
        return kind
    if isinstance(document.root, Map) and (typed := nearest("kind", document.root.keys() - {"kind"}, 0.75)):
        place = document.locate((typed,), key=True)
        problems.append(Diagnostic(f"unknown field '{typed}'", "did you mean 'kind'?", place))
        return None
    if isinstance(kind, str):
        message, remedy = f"unknown kind '{shorten(kind, 60)}'", suggest(kind, MANIFEST_KINDS, kinds)
    else:
        message = "this document has no `kind`, so it is not a manifest"
        remedy = f"give it apiVersion: {API_VERSION}, kind and metadata.name; {kinds}"
    problems.append(Diagnostic(message, remedy, document.locate(("kind",))))
    return None


def _sound_part(kind: str, root: Map, faulty: list[FieldPath]) -> Resource | None:
    def sound(section: str) -> dict[str, Any]:
        spoiled = {path[1] for path in faulty if len(path) > 1 and path[0] == section}
        fields = root.get(section)
        return {k: v for k, v in fields.items() if k not in spoiled} if isinstance(fields, dict) else {}

    spec = _REQUIRED_FIELDS.get(kind, {}) | {k: v for k, v in sound("spec").items() if v is not None}
    try:
        return MANIFEST_KINDS[kind](apiVersion="gee/v1", kind=kind, metadata=sound("metadata"), spec=spec)
    except ValidationError:
        return None


def _path(fault: ErrorDetails) -> FieldPath:
    return tuple(
        step for step in fault["loc"] if step not in ("[key]", "<text>", "<secret>", "<all>", "<some>")
    )


def _dotted(path: FieldPath) -> str:
    return shorten("".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:], 160)


def _diagnostic(document: YamlDocument, kind: str, fault: ErrorDetails) -> Diagnostic:
    path = _path(fault)
    about_key = fault["type"] == "extra_forbidden" or fault["loc"][-1:] == ("[key]",)
    message, remedy = explain_fault(kind, path, fault)
    if UNSET in path or is_unset(fault["input"]):
        message = f"only an overlay can use {UNSET}, on a field of a resource that is declared under it"
        remedy = "remove this field"
    return Diagnostic(message, remedy, document.locate(path, key=about_key))


def explain_fault(kind: str, path: FieldPath, fault: ErrorDetails) -> tuple[str, str]:
    field, context, problem = _dotted(path), fault.get("ctx", {}), fault["type"]
    if problem == "extra_forbidden":
        where = _dotted(path[:-1]) or f"a {kind}"
        message = f"unknown field '{shorten(str(path[-1]), 60)}' in {where}"
        if fault["input"] is None and re.fullmatch(r"\d+|.* .*", str(path[-1])):
            return message, "within { } a comma ends a value: quote text, and write numbers without one"
        return message, _where_it_belongs(kind, path)
    if problem == "missing":
        needed = {"apiVersion": f"apiVersion: {API_VERSION}", "metadata": "metadata: {name: NAME}"}
        needed |= {"spec": f"spec, with {''.join(_REQUIRED_FIELDS.get(kind, ()))}"}
        return f"{field} is required", f"add {needed.get(field, path[-1])}"
    if problem == "literal_error":
        choices = re.findall("'(.*?)'", context["expected"])
        typed = shorten(fault["input"], 60) if isinstance(fault["input"], str) else "this"
        either = f"use {context['expected']}"
        return f"{field} cannot be '{typed}'", suggest(typed, choices, either)
    if problem == "greater_than_equal":
        least = f"{context['ge']:g}"
        return f"{field} must be {least} or more", "raise it, or remove the field to get the default"
    if problem == "less_than_equal":
        return f"{field} must be a finite number, at most {int(context['le']):,}", "lower it"
    if problem in _EXPECTED:
        expected, remedy = _EXPECTED[problem]
        return f"{field} must be {expected}", _for_this_value(path, fault) or remedy
    message, _, remedy = fault["msg"].removeprefix("Value error, ").rpartition("\n")
    return f"{field}: {message or remedy}", remedy if message else "see `gee schema`"


def _for_this_value(path: FieldPath, fault: ErrorDetails) -> str | None:
    given = fault["input"]
    if shape := _SHAPES.get(fault.get("ctx", {}).get("class_name", "")):
        return shape
    if given is None and isinstance(path[-1], str):
        return "give it a value, or remove it"
    if isinstance(given, dict) and given.keys() == {"file"}:
        return "this field takes no include, so write its value here"
    if isinstance(given, str) and re.match(r"[a-z_]+:[^\s/]", given):
        return "put a space after the colon"
    return None


@cache
def _fields(kind: str) -> tuple[tuple[str, ...], ...]:
    return tuple(field_paths(MANIFEST_KINDS[kind]))


def _where_it_belongs(kind: str, path: FieldPath) -> str:
    name = str(path[-1])
    beside = [
        known[-1]
        for known in _fields(kind)
        if len(known) == len(path) and all(a in (b, ANY_ITEM) for a, b in zip(known[:-1], path, strict=False))
    ]
    elsewhere = [known for known in _fields(kind) if known[-1] == name and ANY_ITEM not in known]
    if elsewhere and name not in ("mode", "items"):
        return f"it belongs in {_dotted(min(elsewhere, key=len)[:-1]) or 'the top of the document'}"
    if kind == "Guardrail" and name == "guardrails":
        return "a Guardrail has never_do, permissions and the rest directly in its spec"
    owners = [other for other in MANIFEST_KINDS if path in _fields(other)]
    alike = [known for known in beside if _means_the_same(name, known)]
    if owners and not nearest(name, alike, 0.8):
        return f"it is a field of {', '.join(owners)}, and not of {kind}"
    pool = ("spec", f"shared_{name.removeprefix('shared_')}")
    pooling = [other for other in MANIFEST_KINDS if pool in _fields(other)]
    if pooling and pool[1] not in beside:
        return f"for one budget that Gees share, set {pool[1]} in a {', '.join(pooling)}"
    return suggest(name, alike, f"the fields here are {', '.join(beside)}")


def _means_the_same(typed: str, field: str) -> bool:
    """Words may be misspelt, added or left out, but not exchanged: `_per_month` is no typo of `_per_day`."""
    ours, theirs = ({*map(str.lower, re.findall("[A-Z]?[a-z]+|[A-Z]+", text))} for text in (typed, field))
    extra, lacking = ours - theirs, theirs - ours
    if not (extra and lacking) or len(ours) == 1:
        return not {typed, field} >= {"enabled", "disabled"}
    return all(nearest(word, lacking, 0.65) for word in extra)
