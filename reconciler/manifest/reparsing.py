"""Places that keep a file's bytes, and parse them again only if asked. Parsed YAML is 15 times as large."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from reconciler.diagnostics import FieldPath, Location
from reconciler.manifest.includes import Includer
from reconciler.manifest.limits import Allowance
from reconciler.manifest.nodes import YamlDocument
from reconciler.manifest.parse import parse
from reconciler.manifest.sources import ManifestFile, ManifestSource


class UnparsedFile:
    """One that is known to have no fault and no include, so its source may be closed."""

    def __init__(self, source: ManifestSource, manifest: ManifestFile, data: bytes) -> None:
        self._source, self._manifest, self._data = source, manifest, data

    @cached_property
    def documents(self) -> list[YamlDocument]:
        includer = Includer(self._source, self._manifest, Allowance(), [])
        return list(map(includer.expand, parse(self._manifest.name, self._data, Allowance(), [])))


class ReparsedPlaces(NamedTuple):
    file: UnparsedFile
    position: int

    def locate(self, path: FieldPath, *, key: bool = False) -> Location:
        return self.file.documents[self.position].locate(path, key=key)

    def lines(self) -> Mapping[str, Mapping[str, int]]:
        return self.file.documents[self.position].lines()
