from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import show, show_json, warn

PANEL = options.INSPECT
SUMMARY = "Draw the fleet"


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GEE]...", help="Draw only these Gees and their scopes. Default: all."),
    ] = None,
    files: options.FilesInstead = None,
    overlays: options.Overlays = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Draw endeavors, teams, Gees and guardrails as a Mermaid flowchart.

    Examples:

    \b
      gee graph -f manifests/ > fleet.mmd
      gee graph worker -o json
    """
    from reconciler.cli.fleet import fleet_to_read
    from reconciler.operations.inspection import Graph
    from reconciler.report.graph import MOST_EDGES, mermaid

    graph = Graph.of(fleet_to_read(home, files, overlays), names or ())
    if output is options.Format.json:
        show_json(graph.as_json())
        return
    chart = mermaid(graph.structure)
    show(chart)
    if chart.count("-> ") > MOST_EDGES:
        warn(
            f"this has over {MOST_EDGES} links, and Mermaid may refuse it",
            "name the Gees that you want to see",
        )
