from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show_json, show_lines, show_verbatim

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
            metavar="KIND",
            help="gees, teams, endeavors, guardrails, objectives, triggers, templates, fleet, or all.",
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
    from reconciler.operations.listing import Listing, ResourceQuery
    from reconciler.report.listing import listing_lines

    query = ResourceQuery.parse(kind, name, labels or ())
    found = Listing.of(fleet_to_read(home, files, overlays), query)
    if output is Format.json:
        show_json(found.as_json())
    elif output is Format.yaml:
        from reconciler.manifest.write import to_yaml

        show_verbatim(to_yaml(found.manifests()))
    elif found.entries:
        show_lines(listing_lines(found.fleet, found.entries))
    else:
        note("No resources found.")
