from reconciler.cli import options
from reconciler.cli.steering import AllGees, OneGee, steer

PANEL = options.WATCH


def command(
    name: OneGee = None,
    everyone: AllGees = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Keep the daemon from starting a Gee, until `gee resume`.

    A running activation goes on, and `gee run` still works. Examples:

    \b
      gee pause analyst
      gee pause --all      # Gees that are applied later too
    """
    steer(home, name, everyone, output, paused=True)
