"""What `gee flight` and `gee swarm` share."""

from reconciler.actor import Actor
from reconciler.cli.options import Format
from reconciler.cli.terminal import Terminal, ending_on_sigterm, report_run
from reconciler.operations import runs
from reconciler.operations.home import Home


def launch(kind: str, gee: str, name: str, mission: str, home: str | None, output: Format) -> None:
    with Home(home) as opened, ending_on_sigterm():
        result = runs.launch(opened, Actor.local(), gee, kind, name, mission, Terminal(output))
    report_run(result, output)
