"""A home as manifests: what was applied as it was declared, and the rest as its files say."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reconciler.diagnostics import Diagnostic, GeeError, Problems
from reconciler.home.stored import StoredFleet
from reconciler.home.survey import Survey
from reconciler.layout import paths
from reconciler.manifest.load import Manifests
from reconciler.manifest.tidy import ManifestFiles, tidy_files, write_new_files
from reconciler.operations.reconcile.planning import applied_fleet, propose_fleet
from reconciler.operations.reconcile.unmanaged import unmanaged
from reconciler.plan.checking import Checked
from reconciler.plan.planner import Consent
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resources.kinds import Key, Resource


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


def _drift(applied: StoredFleet) -> Iterator[tuple[Key, str]]:
    if not applied.rows:
        return
    fleet = ResolvedFleet(Manifests(dict(applied.resources)))
    fleet.keep_gees_of(applied)
    plan = propose_fleet(applied, Checked(fleet, ()), Consent(mass_prune=True), pinned=applied.rows).plan
    for change in plan.drifted:
        for file in sorted({field.file or "a file" for field in change.fields if field.drift}):
            left_out = "the manifest has what was applied, and `gee diff` shows the edit"
            yield change.key, f"{file} was edited in the home; {left_out}"


def import_home(home: Path, target: Path, *, strict: bool = False) -> Imported:
    if not home.is_dir():
        raise GeeError(f"there is no home at {home}", "check --home and $GEE_HOME")
    if target.exists() and not (target.is_dir() and all(p.name.startswith(".") for p in target.iterdir())):
        raise GeeError(f"{target} is not an empty folder", "name a new one; an import overwrites nothing")
    applied = applied_fleet(home)
    if applied.snapshot.store.unfinished:
        raise GeeError("an apply is unfinished, so the home's files belong to no revision", "run `gee apply`")
    found = unmanaged(applied)
    for key, note in _drift(applied):
        found.notes.setdefault(key, []).append(note)
    resources = {key: applied.resources[key].resource for key in applied.resources} | found.all_resources
    imported = Imported(resources, found, tidy_files(resources.values()))
    if not resources or (strict and found.skipped):
        causes = [problem._replace(severity="error") for problem in imported.diagnostics()]
        raise Problems(
            causes or [Diagnostic(f"{home} holds nothing to import", "check --home and $GEE_HOME")]
        )
    write_new_files(target, imported.files)
    return imported
