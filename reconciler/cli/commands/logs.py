import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show_json, show_lines, show_verbatim

if TYPE_CHECKING:
    from reconciler.runtime.state.events import Event

PANEL = options.WATCH
DEFAULT_TAIL = 1000
_POLL_SECONDS = 0.3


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
    from functools import partial

    from reconciler.cli.trail import parse_since, recorded_uid
    from reconciler.locations import find_home
    from reconciler.runtime.activation.lifecycle import sweep
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import events

    with open_host(find_home(home)) as host, suppress(KeyboardInterrupt):
        start = parse_since(since, host.clock.now())
        find = partial(events.find, gee_uid=recorded_uid(host, name), activation_id=activation, since=start)
        sweep(host)
        with host.database.read() as connection:
            found = find(connection, last=tail or (None if since else DEFAULT_TAIL))
        if output is options.Format.json and not follow:
            show_json(list(map(_as_json, found)))
            return
        if not found:
            note("No entry matches." if name or since or activation else "Nothing is recorded yet.")
        _show(found, output)
        seen = 0
        while follow:
            seen = found[-1].id if found else seen
            host.clock.sleep(_POLL_SECONDS)
            with host.database.read() as connection:
                found = find(connection, after=seen)
            _show(found, output)


def _show(found: "list[Event]", output: options.Format) -> None:
    for entry in map(_as_json, found):
        if output is options.Format.json:
            show_verbatim(json.dumps(entry).replace("##[", "#\\u0023[") + "\n")
        else:
            about = f"{entry['time']} {entry['gee']} {entry['activation'] or '-'} r{entry['revision']} "
            show_lines([[(about, "dim"), (f"{entry['kind']:<9}", "bold"), " " + entry["summary"]]])


def _as_json(event: "Event") -> dict[str, Any]:
    from reconciler.runtime.clock import stamp

    return {
        "id": event.id,
        "time": stamp(event.at),
        "gee": event.gee_name,
        "activation": event.activation_id,
        "revision": event.revision,
        "kind": event.kind,
        "summary": event.summary,
        **event.detail,
    }
