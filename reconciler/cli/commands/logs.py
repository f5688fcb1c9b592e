import json
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show_lines, show_verbatim, show_views
from reconciler.operations.home import Home

PANEL = options.WATCH
SUMMARY = "Show the audit trail"


def command(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Default: every Gee.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing, until Ctrl-C.")] = False,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A span such as 2h or 7d, or a time in UTC.")
    ] = None,
    tail: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=10**9, help="The last N entries. Default without --since: 1,000."
        ),
    ] = None,
    activation: Annotated[str | None, typer.Option(metavar="ID", help="Only this activation.")] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show the audit trail: each call, its verdict, approver, cost and revision.

    JSON has each call's input and output too; with --follow it is an object a line. Example:

    \b
      gee logs analyst --since 12h
    """
    from contextlib import suppress
    from itertools import chain

    from reconciler.operations.audit import log_pages
    from reconciler.report.activity import log_line

    with Home(home) as opened, suppress(KeyboardInterrupt):
        actor = Actor.local()
        pages = log_pages(opened, actor, name, since=since, tail=tail, activation=activation, follow=follow)
        first = next(pages)
        entries = chain(first, chain.from_iterable(pages))
        if output is options.Format.json and not follow:
            show_views(entries)
            return
        if not first:
            note("No entry matches." if name or since or activation else "Nothing is recorded yet.")
        for entry in entries:
            if output is options.Format.json:
                show_verbatim(json.dumps(entry.as_json()).replace("##[", "#\\u0023[") + "\n")
            else:
                show_lines([log_line(entry)])
