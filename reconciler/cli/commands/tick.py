from reconciler.cli import options
from reconciler.cli.output import show, show_json, show_table
from reconciler.diagnostics import GeeError

PANEL = options.RUN


def command(home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Run what is due, each Gee at most once, and exit.

    For cron or a timer, in place of the daemon. An activation that fails is a result, not an error. Example:

    \b
      */5 * * * * gee tick
    """
    import logging
    import os

    from reconciler.cli.live import outcome_json
    from reconciler.cli.reading import warn_if_unfinished
    from reconciler.daemon.executors import Worker
    from reconciler.daemon.logs_and_signals import logging_to, stopped_by_signals
    from reconciler.daemon.loop import tick
    from reconciler.locations import find_home
    from reconciler.runtime.gee_code_daemon import refuse_beside_gee_code
    from reconciler.runtime.host import open_host
    from reconciler.runtime.llm.access import api_key, base_url
    from reconciler.text import count, dollars

    ran = []
    with (
        open_host(find_home(home)) as host,
        stopped_by_signals() as shutdown,
        logging_to(None, logging.WARNING),
    ):
        warn_if_unfinished(host.home)
        refuse_beside_gee_code(host.home, os.environ)
        api_key(os.environ)
        base_url(os.environ)
        worker = Worker(host, lambda ticket, outcome: ran.append(outcome_json(host, ticket, outcome)))
        started = tick(host, worker, shutdown)
    if output is options.Format.json:
        show_json(ran)
    elif ran:
        rows = [
            (r["gee"], r["id"], r["trigger"], r["status"], dollars(r["cost_usd"]), r["reason"]) for r in ran
        ]
        show_table(["gee", "activation", "woken by", "status", "cost", "reason"], rows)
    elif not started:
        show("Nothing ran. `gee status` says what each Gee waits for.")
    if started > len(ran):
        raise GeeError(f"{count(started - len(ran), 'activation')} broke down", "the warnings above say why")
