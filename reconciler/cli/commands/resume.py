from reconciler.cli import options
from reconciler.cli.steering import AllGees, OneGee, steer

PANEL = options.WATCH


def command(
    name: OneGee = None,
    everyone: AllGees = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Let the daemon start a Gee again, after a pause or in a backoff.

    Example:

    \b
      gee resume analyst
    """
    steer(home, name, everyone, output, paused=False)
