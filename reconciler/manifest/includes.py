"""Replacing `{file: PATH}` and `{dir: PATH}` with what they name."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.manifest.limits import Allowance, FleetTooLarge
from reconciler.manifest.nodes import Map, Mark, Seq, YamlDocument, located
from reconciler.manifest.overlays import is_unset
from reconciler.manifest.sources import Included, ManifestFile, ManifestSource
from reconciler.manifest.syntax import decode
from reconciler.resources.files import Blob

_PROFILE_TEXTS = ("mission", "instructions", "rules", "beliefs", "heartbeat")
TEXT_FIELDS = {
    "Gee": _PROFILE_TEXTS,
    "GeeTemplate": _PROFILE_TEXTS,
    "Objective": ("description",),
    "Trigger": ("task",),
    "Fleet": ("guidance",),
}
# What an empty file costs, so that a great many of them also meet the limit.
_BYTES_FOR_A_FILE = 4096
_FILE_NAME = re.compile(r"[\w./\\-]{1,200}\.(md|txt|json|ya?ml)", re.IGNORECASE).fullmatch


class Includer:
    """Reads one manifest's includes. It copies what it changes, since an alias may share it."""

    def __init__(
        self, source: ManifestSource, manifest: ManifestFile, allowance: Allowance, problems: list[Diagnostic]
    ) -> None:
        self.source, self.manifest, self.allowance, self.problems = source, manifest, allowance, problems
        self.included: set[str] = set()

    def expand(self, document: YamlDocument) -> YamlDocument:
        root = document.root
        if not isinstance(root, Map) or not isinstance(root.get("spec"), Map):
            return document
        fields = TEXT_FIELDS.get(str(root.get("kind")), ())
        spec = root["spec"] = self._replaced(root["spec"], fields, self._text)
        if fields is _PROFILE_TEXTS:
            if isinstance(agents := spec.get("supporting_agents"), Seq):
                spec["supporting_agents"] = self._agents(agents)
            if isinstance(files := spec.get("files"), Map):
                spec["files"] = self._replaced(files, tuple(files), self._attachment)
        return document

    def _agents(self, agents: Seq) -> Seq:
        expanded = Seq(
            self._replaced(agent, ("system_prompt",), self._text) if isinstance(agent, Map) else agent
            for agent in agents
        )
        expanded.marks = agents.marks
        return expanded

    def _replaced(self, mapping: Map, keys: tuple[str, ...], read: Callable[[Any, Mark], Any]) -> Map:
        replaced = mapping.copy()
        for key in keys:
            if key not in mapping or is_unset(mapping[key]):
                continue
            mark = mapping.marks[key][1]
            if isinstance(text := mapping[key], str) and _FILE_NAME(text):
                message = f"'{text}' is taken as the text itself, and no file is read"
                self.problems.append(Diagnostic(message, f"write {{file: {text}}}", located(mark), "warning"))
            try:
                replaced[key] = read(mapping[key], mark)
            except FleetTooLarge:
                raise
            except GeeError as error:
                self.problems += [d._replace(location=d.location or located(mark)) for d in error.diagnostics]
                del replaced[key]
        return replaced

    def _text(self, value: Any, mark: Mark) -> Any:
        if not isinstance(value, Map):
            return value
        written = _path(value, "file", "text, or {file: PATH}")
        file = self._counted(self.source.include_file(self.manifest, written), mark)
        # UTF-16 with no byte order mark can pass for UTF-8, with a NUL after each letter.
        if b"\0" not in file.data:
            with suppress(GeeError):
                return decode(written, file.data)
        raise GeeError(f"the include '{written}' is not UTF-8 text", "save it again, as UTF-8")

    def _attachment(self, value: Any, mark: Mark) -> dict[str, Any]:
        expected = "text, {file: PATH} or {dir: PATH}"
        if value is None or isinstance(value, str):
            return {"": _blob(Included("", (value or "").encode(), False))}
        if isinstance(value, Map) and "dir" in value:
            files = self.source.include_folder(self.manifest, _path(value, "dir", expected))
            return {name: _blob(self._counted(file, mark), exactly=True) for name, file in files}
        file = self.source.include_file(self.manifest, _path(value, "file", expected))
        return {"": _blob(self._counted(file, mark))}

    def _counted(self, file: Included, mark: Mark) -> Included:
        self.included.add(file.path)
        if not self.allowance.spend(size=max(len(file.data), _BYTES_FOR_A_FILE)):
            raise self.allowance.refusal(located(mark))
        return file


def _blob(file: Included, exactly: bool = False) -> dict[str, Any]:
    return Blob.of(file.data, executable=file.executable, exactly=exactly).model_dump(exclude_defaults=True)


def _path(value: Any, key: str, expected: str) -> str:
    written = value.get(key) if isinstance(value, Map) and len(value) == 1 else None
    if not isinstance(written, str) or not written or "\0" in written:
        raise GeeError(f"expected {expected}", "quote text that holds ': ', or write it as a | block")
    return written.replace("\\", "/")
