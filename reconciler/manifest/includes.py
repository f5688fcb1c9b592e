"""Replacing `{file: PATH}` and `{dir: PATH}` with what they name."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.manifest import claude_files
from reconciler.manifest.limits import Allowance, FleetTooLarge
from reconciler.manifest.nodes import Map, Mark, Seq, YamlDocument, located
from reconciler.manifest.overlays import is_unset
from reconciler.manifest.sources import MCP_FILE, Included, ManifestFile, ManifestSource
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


class Include(NamedTuple):
    written: str
    targets: list[str]
    """The real path of each file that it read."""
    line: int
    column: int


class Includer:
    """Reads one manifest's includes. It copies what it changes, since an alias may share it."""

    def __init__(
        self, source: ManifestSource, manifest: ManifestFile, allowance: Allowance, problems: list[Diagnostic]
    ) -> None:
        self.source, self.manifest, self.allowance, self.problems = source, manifest, allowance, problems
        self.includes: list[Include] = []

    @property
    def included(self) -> set[str]:
        return {path for include in self.includes for path in include.targets}

    def expand(self, document: YamlDocument) -> YamlDocument:
        root = document.root
        if not isinstance(root, Map) or not isinstance(root.get("spec"), Map):
            return document
        fields = TEXT_FIELDS.get(str(root.get("kind")), ())
        spec = root["spec"] = self._replaced(root["spec"], fields, self._text)
        if fields is _PROFILE_TEXTS:
            self._include_entries(spec, "supporting_agents", self._subagents)
            self._include_entries(spec, "mcp_servers", self._servers)
            self._expand_items(spec, "supporting_agents", "system_prompt")
            self._expand_files(spec)
        elif root.get("kind") == "Test" and isinstance(given := spec.get("given"), Map):
            spec["given"] = self._given(given)
        return document

    def _include_entries(
        self, spec: Map, field: str, read: Callable[[Map, Mark], Iterator[dict[str, Any]]]
    ) -> None:
        """An include can stand for the whole list, or among its entries."""
        written = spec.get(field)
        items: list[tuple[Any, Mark]]
        if _is_include(written):
            items = [(written, spec.marks[field][1])]
        elif isinstance(written, Seq) and any(map(_is_include, written)):
            items = list(zip(written, written.marks, strict=True))
        else:
            return
        entries = spec[field] = Seq()
        entries.marks = []
        for item, mark in items:
            try:
                found = [_marked(entry, mark) for entry in read(item, mark)] if _is_include(item) else [item]
            except FleetTooLarge:
                raise
            except GeeError as error:
                self.problems += [d._replace(location=located(mark)) for d in error.diagnostics]
            else:
                entries += found
                entries.marks += [mark] * len(found)

    def _warn(self, mark: Mark) -> claude_files.Warn:
        return lambda message, remedy: self.problems.append(
            Diagnostic(message, remedy, located(mark), "warning")
        )

    def _subagents(self, include: Map, mark: Mark) -> Iterator[dict[str, Any]]:
        (form,) = include
        written = _path(include, form, "{file: PATH} or {dir: PATH}")
        if form == "dir" or written.endswith("/*.md"):
            folder, files = written.removesuffix("/*.md"), []
            for name, file in self._folder(folder, mark):
                is_wanted = form == "dir" or "/" not in name
                if is_wanted and name.lower().endswith(".md") and posixpath.basename(name) != "README.md":
                    files.append((posixpath.join(folder, name), file))
            if not files:
                raise GeeError(f"the include '{written}' holds no subagent file", "they end in .md")
        else:
            files = [(written, self._file(written, mark))]
        for name, file in files:
            if agent := claude_files.subagent(name, _decoded(name, file), self._warn(mark)):
                yield agent

    def _servers(self, include: Map, mark: Mark) -> Iterator[dict[str, Any]]:
        written = _path(include, "file", "a list, or {file: PATH}")
        file = self._file(written, mark, as_servers=True)
        return claude_files.mcp_servers(written, _decoded(written, file), self._warn(mark))

    def _given(self, given: Map) -> Map:
        # Any other mapping is the payload itself.
        payload_is_included = isinstance(payload := given.get("payload"), Map) and payload.keys() == {"file"}
        given = self._replaced(
            given, ("message", "payload") if payload_is_included else ("message",), self._text
        )
        for name in ("issue", "pull_request"):
            if isinstance(item := given.get(name), Map):
                given[name] = self._replaced(item, ("body",), self._text)
                self._expand_files(given[name])
        self._expand_items(given, "results", "result")
        self._expand_files(given)
        return given

    def _expand_files(self, holder: Map) -> None:
        if isinstance(files := holder.get("files"), Map):
            holder["files"] = self._replaced(files, tuple(files), self._attachment)

    def _expand_items(self, holder: Map, field: str, text_field: str) -> None:
        if isinstance(items := holder.get(field), Seq):
            holder[field] = Seq(
                self._replaced(item, (text_field,), self._text) if isinstance(item, Map) else item
                for item in items
            )
            holder[field].marks = items.marks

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
        return _decoded(written, self._file(written, mark))

    def _attachment(self, value: Any, mark: Mark) -> dict[str, Any]:
        expected = "text, {file: PATH} or {dir: PATH}"
        if value is None or isinstance(value, str):
            return {"": _blob(Included("", (value or "").encode(), False))}
        if isinstance(value, Map) and "dir" in value:
            files = self._folder(_path(value, "dir", expected), mark)
            return {name: _blob(file, exactly=True) for name, file in files}
        return {"": _blob(self._file(_path(value, "file", expected), mark))}

    def _file(self, written: str, mark: Mark, as_servers: bool = False) -> Included:
        file = self.source.include_file(self.manifest, written)
        self.includes.append(Include(written, [file.path], *located(mark)[1:]))
        return self._counted(file, mark, as_servers)

    def _folder(self, written: str, mark: Mark) -> Iterator[tuple[str, Included]]:
        self.includes.append(include := Include(written, [], *located(mark)[1:]))
        for name, file in self.source.include_folder(self.manifest, written):
            include.targets.append(file.path)
            yield name, self._counted(file, mark)

    def _counted(self, file: Included, mark: Mark, as_servers: bool = False) -> Included:
        if posixpath.basename(file.path) == MCP_FILE and not as_servers:
            raise GeeError(
                f"{MCP_FILE} is a hidden file, which may hold secrets", "only `mcp_servers` takes it"
            )
        if not self.allowance.spend(size=max(len(file.data), _BYTES_FOR_A_FILE)):
            raise self.allowance.refusal(located(mark))
        return file


def _is_include(value: Any) -> bool:
    return isinstance(value, Map) and list(value) in (["file"], ["dir"])


def _marked(entry: dict[str, Any], mark: Mark) -> Map:
    """Its faults are shown at the include."""
    marked = Map(entry)
    marked.marks = dict.fromkeys(entry, (mark, mark))
    return marked


def _decoded(written: str, file: Included) -> str:
    # UTF-16 with no byte order mark can pass for UTF-8, with a NUL after each letter.
    if b"\0" not in file.data:
        with suppress(GeeError):
            return decode(written, file.data)
    raise GeeError(f"the include '{written}' is not UTF-8 text", "save it again, as UTF-8")


def _blob(file: Included, exactly: bool = False) -> dict[str, Any]:
    return Blob.of(file.data, executable=file.executable, exactly=exactly).model_dump(exclude_defaults=True)


def _path(value: Any, key: str, expected: str) -> str:
    written = value.get(key) if isinstance(value, Map) and len(value) == 1 else None
    if not isinstance(written, str) or not written or "\0" in written:
        raise GeeError(f"expected {expected}", "quote text that holds ': ', or write it as a | block")
    return written.replace("\\", "/")
