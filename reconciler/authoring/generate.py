"""A new Gee's manifest, from a description. Nothing is overwritten, and no home is touched."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.locations import find_home
from reconciler.manifest.load import NoResources, load
from reconciler.manifest.tidy import tidy_files, write_new_files
from reconciler.plan.checking import read_fleet
from reconciler.resolve.models import endpoint_of
from reconciler.resolve.references import replica_names
from reconciler.resources.base import valid_name
from reconciler.resources.kinds import Key, Resource
from reconciler.resources.specs import FleetSpec
from reconciler.runtime.llm.access import access_to
from reconciler.runtime.stops import OutOfBudget


class Generated(NamedTuple):
    gee: Resource
    files: list[Path]


def generate(
    name: str, description: str, folder: Path, *, model: str, max_usd: float, tell: Callable[[str], None]
) -> Generated:
    """Whatever can be refused is refused before any money is spent."""
    _check_request(name, description, folder)
    settings = _settings_beside(name, folder)
    access_to(endpoint_of(settings, model), os.environ)
    from reconciler.authoring.design import design_gee
    from reconciler.runtime.llm.prices import find_model
    from reconciler.runtime.llm.standalone import standalone_meter

    designer = find_model(settings, model, environ=os.environ)
    tell(f"Designing {name} with {designer.id}")
    with standalone_meter(os.environ, max_usd, "--max-cost", tell) as meter:
        try:
            gee = design_gee(meter, designer, name, description.strip(), _validate, tell)
        except OutOfBudget as stop:
            raise GeeError(str(stop), "nothing was written; raise it, or choose a cheaper --model") from None
    files = tidy_files([gee])
    write_new_files(folder, files)
    return Generated(gee, [folder / path for path in files])


def _check_request(name: str, description: str, folder: Path) -> None:
    try:
        valid_name(name)
    except ValueError as error:
        message, _, remedy = str(error).rpartition("\n")
        raise GeeError(message, remedy) from None
    if not description.strip():
        raise GeeError("the description is empty", "say what the Gee is for, in a sentence or two")
    if description.encode(errors="replace").decode() != description:
        raise GeeError("the description is not UTF-8 text", "check the terminal's encoding")
    if (folder / "gees").resolve().is_relative_to(find_home()):
        raise GeeError(f"{folder} is inside the home", "give --to the folder of your fleet's manifests")
    for path in (folder, folder / "gees"):
        if os.path.lexists(path) and not path.is_dir():
            raise GeeError(f"{path} is not a folder", "give --to the folder of your fleet's manifests")
    for path in (folder / "gees" / f"{name}.yaml", folder / "gees" / name):
        if os.path.lexists(path):
            raise GeeError(f"{path} already exists", "choose another name; generate overwrites nothing")
    nearest = next(path for path in (folder / "gees" / name).parents if path.exists())
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise GeeError(f"cannot write in {nearest}: {error.strerror}", "give --to another folder") from None


def _settings_beside(name: str, folder: Path) -> FleetSpec:
    """The Fleet that the Gee would join, for its model aliases and prices."""
    declared = {}
    if folder.exists():
        with suppress(NoResources):
            declared = load([str(folder)]).resources
    for stem in (name, name.rpartition("-")[0]):
        taken = declared.get(Key("Gee", stem))
        if taken and name in (stem, *replica_names(stem, taken.resource.spec.replicas)):
            raise GeeError(f"there is already a Gee '{name}'", "choose another name", taken.at())
    return next((one.resource.spec for key, one in declared.items() if key.kind == "Fleet"), FleetSpec())


def _validate(gee: Resource) -> None:
    with TemporaryDirectory() as scratch:
        write_new_files(Path(scratch, "manifests"), tidy_files([gee]))
        read_fleet([f"{scratch}/manifests"], (), strict=True)
