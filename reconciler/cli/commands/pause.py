from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json
from reconciler.operations.home import Home
from reconciler.text import listing

PANEL = options.STEER
SUMMARY = "Keep the daemon from starting a Gee"


def command(
    name: options.OneGee = None,
    everyone: options.AllGees = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Keep the daemon from starting a Gee, until `gee resume`.

    A running activation goes on, and `gee run` still works. Examples:

    \b
      gee pause analyst
      gee pause --all      # Gees that are applied later too
    """
    from reconciler.operations.pauses import pause

    with Home(home) as opened:
        change = pause(opened, Actor.local(), name, everyone=everyone)
    if output is options.Format.json:
        show_json(change.as_json())
    else:
        show(f"Paused {'every Gee' if everyone else listing(change.names)}.")
    if change.running:
        note(f"Still running: {listing(change.running)}. `gee cancel GEE` ends an activation.")
