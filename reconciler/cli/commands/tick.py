from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_json, show_lines
from reconciler.operations.home import Home

PANEL = options.RUN
SUMMARY = "Run what is due, and exit"


def command(home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Run what is due, each Gee at most once, and exit.

    For cron or a timer, in place of the daemon. Exits 2 if an activation ends as would fail `gee run`, a
    due Gee is held, or the forge cannot be polled. Example:

    \b
      */5 * * * * gee tick
    """
    import logging

    from reconciler.cli.fleet import warn_if_unfinished
    from reconciler.daemon.loop import stopped_by_signals
    from reconciler.daemon.tick import run_due
    from reconciler.operations.log_output import logging_to
    from reconciler.report.activity import run_lines

    with Home(home) as opened, stopped_by_signals() as shutdown, logging_to(None, logging.WARNING):
        warn_if_unfinished(opened.path)
        tick = run_due(opened, Actor.local(), shutdown)
    if output is options.Format.json:
        show_json(tick.as_json())
    elif tick.runs:
        show_lines(run_lines(tick.runs))
    elif not tick.started:
        show("Nothing ran. `gee status` says what each Gee waits for.")
    tick.check()
