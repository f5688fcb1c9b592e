from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_views
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Give a Gee clean checkouts"


def command(
    name: options.GeeName, home: options.Home = None, output: options.Output = options.Format.text
) -> None:
    """Set a Gee's checkouts aside, so that its next activation starts clean.

    Nothing is deleted: it prints where the old checkouts are. Example:

    \b
      gee reset fixer
    """
    from reconciler.operations.runs import reset

    with Home(home) as opened:
        done = reset(opened, Actor.local(), name)
    if output is options.Format.json:
        show_views(done)
        return
    for result in done:
        if not result.set_aside:
            show(f"{result.name} has no checkout to set aside.")
            continue
        show(f"{result.name} starts clean at its next activation. Its work is kept in:")
        for place in result.set_aside:
            show(f"  {place}")
