from pathlib import Path
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, progress, show, show_diagnostics, show_json
from reconciler.diagnostics import GeeError
from reconciler.locations import find_home
from reconciler.text import count, listing

PANEL = options.AUTHOR
SUMMARY = "Write an existing home out as manifests"


def command(
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the manifests.")],
    home: options.Home = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Write nothing if anything is unreadable.")
    ] = False,
    output: options.Output = options.Format.text,
) -> None:
    """Write an existing home out as manifests. The home is not changed.

    Secrets become references, and what a manifest cannot say is listed. It exits 2 if it skips a
    resource. Example:

    \b
      gee import --to manifests/
      gee diff
      gee apply --adopt
    """
    from reconciler.authoring.importing import import_home

    with progress("Reading the home"):
        imported = import_home(find_home(home), to, strict=strict)
    show_diagnostics(imported.diagnostics())
    found = imported.found
    if output == options.Format.json:
        resources = [key._asdict() | {"notes": found.notes.get(key, [])} for key in imported.resources]
        skipped = [key._asdict() | {"reason": why} for key, why in found.skipped.items()]
        show_json({"resources": resources, "skipped": skipped, "files": sorted(imported.files)})
    else:
        left_out = f", and left out {len(found.skipped):,}" if found.skipped else ""
        show(f"Wrote {count(len(imported.resources), 'resource')} to {to}{left_out}.")
        if found.resources:
            note(f"Read them, then: gee apply --adopt -f {to}")
    if found.skipped:
        raise GeeError(f"the import lacks {listing(map(str, found.skipped))}", "the warnings above say why")
