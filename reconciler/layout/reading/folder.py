"""One hand-made folder being read, with a list of what a manifest cannot say about it."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from pydantic import ValidationError

from reconciler.layout import paths
from reconciler.layout.forms import HashFile, read_json
from reconciler.resources.base import Model
from reconciler.resources.guardrails import Guardrails
from reconciler.resources.kinds import API_VERSION, Resource, from_document
from reconciler.resources.secret_forms import without_secrets
from reconciler.text import listing, prose


class UnreadableResource(Exception):
    """Guessing at this resource could loosen it, so it is left out."""


class Folder:
    def __init__(self, files: Mapping[str, bytes], executables: frozenset[str] = frozenset()) -> None:
        self.files, self.executables = files, executables
        self.notes: list[str] = []

    def leave(self, what: str, why: str) -> None:
        self.notes.append(f"{what} stays in the home, unmanaged: {why}")

    def json(self, name: str) -> dict[str, Any]:
        value = read_json(self.files[name]) if name in self.files else {}
        if not isinstance(value, dict):
            raise UnreadableResource(f"{name or 'it'} is not a JSON object")
        return value

    def text(self, name: str) -> str | None:
        if name not in self.files:
            return None
        try:
            text = prose(self.files[name].decode())
        except UnicodeDecodeError:
            raise UnreadableResource(f"{name or 'it'} is not UTF-8 text") from None
        if without_secrets(text) != text:
            self.leave(name or "it", "it seems to hold a secret, and gee's own runtime will not read it")
            return None
        return text

    def check_hash(self, name: str) -> None:
        seal = self.files.get(paths.HASH_FILES[name])
        if name in self.files and seal and not HashFile(sha256(self.files[name]).hexdigest()).holds(seal):
            self.notes.append(paths.hash_mismatch(name))

    def known(self, model: type[Model], values: Any, where: str) -> Any:
        """The part of `values` that the model has fields for. Other keys are left where they are."""
        if not isinstance(values, dict):
            return values
        fields = model.model_fields
        if unknown := [f"'{key}'" for key in values if key not in fields]:
            self.leave(f"{listing(unknown)} in {where}", "gee has no such field, and does not enforce it")
        kept = {}
        for key, value in values.items():
            if key in fields and value not in (None, ""):
                inner = fields[key].annotation
                nested = isinstance(inner, type) and issubclass(inner, Model)
                kept[key] = self.known(inner, value, f"{where} under {key}") if nested else value  # type: ignore[arg-type]
        return {key: value for key, value in kept.items() if value != {}}

    def guardrails(self) -> dict[str, Any]:
        self.check_hash(paths.GUARDRAILS)
        found: dict[str, Any] = self.known(Guardrails, self.json(paths.GUARDRAILS), paths.GUARDRAILS)
        groups = found.get("permissions")
        for group in groups.values() if isinstance(groups, dict) else ():
            if isinstance(group, dict) and group.get("mode") in ("all", "none"):
                group.pop("items", None)
        return found

    def resource(self, kind: str, name: str, spec: dict[str, Any]) -> Resource:
        spec = {key: self._scrubbed(value, key) for key, value in spec.items() if value not in (None, [], {})}
        try:
            return from_document(
                {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
            )
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            where = ".".join(str(step) for step in fault["loc"][1:] if not str(step).startswith("<"))
            cause = fault["msg"].removeprefix("Value error, ").partition("\n")[0]
            raise UnreadableResource(f"{where}: {without_secrets(cause)}") from None

    def _scrubbed(self, value: Any, field: str) -> Any:
        if isinstance(value, dict):
            return {key: self._scrubbed(item, field) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrubbed(item, field) for item in value]
        if isinstance(value, str) and field != "files" and without_secrets(value) != value:
            self.notes.append(f"a secret in `{field}` was left out, and adopting takes it out of the home")
            return without_secrets(value)
        return value
