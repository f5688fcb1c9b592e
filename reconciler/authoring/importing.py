"""A home as manifests: what was applied as it was declared, and the rest as its files say."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reconciler.diagnostics import Diagnostic, GeeError, Problems
from reconciler.home.survey import Survey
from reconciler.layout import paths
from reconciler.manifest.tidy import ManifestFiles, tidy_files, write_new_files
from reconciler.resources.kinds import Key, Resource
from reconciler.services.reconcile.planning import applied_fleet
from reconciler.services.reconcile.unmanaged import unmanaged


@dataclass(frozen=True)
class Imported:
    resources: dict[Key, Resource]
    found: Survey
    files: ManifestFiles

    def diagnostics(self) -> Iterator[Diagnostic]:
        for key, notes in self.found.notes.items():
            yield from (Diagnostic(f"{key}: {note}", severity="warning") for note in notes)
        for key, why in self.found.skipped.items():
            remedy = f"put {paths.root_of(*key)} right and import again; until then gee leaves it alone"
            yield Diagnostic(f"{key} was not imported: {why}", remedy, severity="warning")


def import_home(home: Path, target: Path, *, strict: bool = False) -> Imported:
    if not home.is_dir():
        raise GeeError(f"there is no home at {home}", "check --home and $GEE_HOME")
    if target.exists() and not (target.is_dir() and all(p.name.startswith(".") for p in target.iterdir())):
        raise GeeError(f"{target} is not an empty folder", "name a new one; an import overwrites nothing")
    applied = applied_fleet(home)
    if applied.snapshot.store.unfinished:
        raise GeeError("an apply is unfinished, so the home's files belong to no revision", "run `gee apply`")
    found = unmanaged(applied)
    resources = {key: applied.resources[key].resource for key in applied.resources} | found.all_resources
    imported = Imported(resources, found, tidy_files(resources.values()))
    if not resources or (strict and found.skipped):
        causes = [problem._replace(severity="error") for problem in imported.diagnostics()]
        raise Problems(
            causes or [Diagnostic(f"{home} holds nothing to import", "check --home and $GEE_HOME")]
        )
    write_new_files(target, imported.files)
    return imported
