from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show_json, show_lines, show_verbatim
from reconciler.diagnostics import GeeError

PANEL = options.INSPECT
SUMMARY = "List resources"


class Format(StrEnum):
    text = "text"
    json = "json"
    yaml = "yaml"


def command(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help="gees, teams, endeavors, guardrails, objectives, templates, fleet, or all."
        ),
    ],
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: all of them.")] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option("--selector", "-l", metavar="QUERY", help="By label: k=v, k!=v, k or !k. Repeats."),
    ] = None,
    files: options.FilesInstead = None,
    overlays: options.Overlays = None,
    home: options.Home = None,
    output: Annotated[
        Format, typer.Option("--output", "-o", help="yaml prints the manifests, with includes read in.")
    ] = Format.text,
) -> None:
    """List the resources of a kind.

    Examples:

    \b
      gee get gees -l data=customer
      gee get team/dev-pool -o yaml
      gee get all -f manifests/
    """
    from reconciler.cli.fleet import fleet_to_read
    from reconciler.report.listing import entries, entry_json, listing_lines
    from reconciler.resources.kinds import KINDS, kind_named
    from reconciler.resources.labels import label_filter

    if name is None and "/" in kind:
        kind, _, name = kind.partition("/")
    if kind == "all" and name is not None:
        raise GeeError("`get all` takes no name", f"name its kind, as in `gee get gee {name}`")
    kinds, wanted = list(KINDS) if kind == "all" else [kind_named(kind)], label_filter(labels or ())
    fleet = fleet_to_read(home, files, overlays)
    found = [
        entry
        for each in kinds
        for entry in entries(fleet, each, name)
        if wanted(entry.resource.metadata.labels)
    ]
    if output is Format.json:
        show_json([entry_json(fleet, entry) for entry in found])
    elif output is Format.yaml:
        from reconciler.manifest.write import to_yaml

        declared = {entry.resource.key: entry.resource for entry in found}
        # With no replicas, a Gee is declared though nothing is listed for it.
        declared |= {
            key: resource
            for key, (resource, _) in fleet.resources.items()
            if key.kind in kinds and name in (None, key.name) and wanted(resource.metadata.labels)
        }
        show_verbatim(to_yaml(resource.manifest() for resource in declared.values()))
    elif found:
        show_lines(listing_lines(fleet, found))
    else:
        note("No resources found.")
