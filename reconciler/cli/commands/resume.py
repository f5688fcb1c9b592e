from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_json
from reconciler.operations.home import Home
from reconciler.text import listing

PANEL = options.STEER
SUMMARY = "Let the daemon start a Gee again"


def command(
    name: options.OneGee = None,
    everyone: options.AllGees = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Let the daemon start a Gee again, after a pause or in a backoff.

    Example:

    \b
      gee resume analyst
    """
    from reconciler.operations.pauses import resume

    with Home(home) as opened:
        change = resume(opened, Actor.local(), name, everyone=everyone)
    if output is options.Format.json:
        show_json(change.as_json())
    else:
        show(f"Resumed {'every Gee' if everyone else listing(change.names)}.")
