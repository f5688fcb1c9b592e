"""Options and help panels that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer

AUTHOR = "Write manifests"
RECONCILE = "Review and apply"
INSPECT = "Inspect the fleet"
RUN = "Run Gees"
WATCH = "Watch"
STEER = "Steer"
MEMORY = "What Gees remember"
HOST = "Look after the host"
PANELS = (AUTHOR, RECONCILE, INSPECT, RUN, WATCH, STEER, MEMORY, HOST)


class Format(StrEnum):
    text = "text"
    json = "json"


Output = Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")]
# Pass it to `reconciler.operations.home.Home`.
Home = Annotated[
    str | None,
    typer.Option("--home", metavar="DIR", help="Where the Gees live. Default: $GEE_HOME, else ~/.gee-code."),
]
GeeName = Annotated[str, typer.Argument(metavar="GEE", help="A Gee's name.", show_default=False)]
OneGee = Annotated[str | None, typer.Argument(metavar="[GEE]", help="A Gee, or all of its replicas.")]
AllGees = Annotated[bool, typer.Option("--all", help="Every Gee.")]
Files = Annotated[
    list[str] | None,
    typer.Option(
        "--filename",
        "-f",
        metavar="PATH",
        help="A manifest, a folder, or - for standard input. Repeats. Default: manifests/.",
    ),
]
FilesInstead = Annotated[
    list[str] | None,
    typer.Option("--filename", "-f", metavar="PATH", help="Read these manifests, not the applied fleet."),
]
At = Annotated[
    str | None,
    typer.Option("--at", metavar="TIME|REVISION", help="Answer as of then: 12, 7d or 2026-03-16T09:00."),
]
Overlays = Annotated[
    list[str] | None,
    typer.Option("--overlay", metavar="DIR", help="Merge this folder's documents on top. Repeats."),
]
NoOverlay = Annotated[
    bool, typer.Option("--no-overlay", help="Drop the overlays that the home was applied with.")
]
PolicyFile = Annotated[
    str | None,
    typer.Option("--policy", metavar="FILE", help="Judge the manifests as if these Guardrails were pinned."),
]
Impact = Annotated[
    str | None,
    typer.Option(
        "--impact", metavar="PERIOD", help="Replay what ran in this period, such as 7d, under the change."
    ),
]
PullRequest = Annotated[
    bool, typer.Option("--pr", help="Open a pull request on the branch that `gee sync` follows.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Treat warnings as errors.")]
Prune = Annotated[
    bool, typer.Option("--prune", help="These manifests are the whole fleet: archive what they lack.")
]
Adopt = Annotated[
    bool, typer.Option("--adopt", help="Take over what exists in the home but was never applied.")
]
AllowMassPrune = Annotated[
    bool, typer.Option("--allow-mass-prune", help="Let a prune remove more than half of the resources.")
]
FailOnWidening = Annotated[
    bool, typer.Option("--fail-on-widening", help="Exit 3, changing nothing, if a Gee gains authority.")
]
AllowWidening = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-widening",
        metavar="GEE",
        help="Exempt this Gee from --fail-on-widening; team:NAME exempts edits in a Team's folder. Repeats.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")]
LockTimeout = Annotated[
    float,
    typer.Option("--lock-timeout", metavar="SECONDS", min=0, help="How long to wait for another apply."),
]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Also show what each new resource sets.")]


class OnDrift(StrEnum):
    repair = "repair"
    fail = "fail"
