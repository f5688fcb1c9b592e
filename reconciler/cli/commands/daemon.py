from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines
from reconciler.operations.home import Home

PANEL = options.RUN
SUMMARY = "Run Gees on their schedules"
command = typer.Typer(no_args_is_help=True)


@command.callback()
def overview() -> None:
    """Run Gees on their heartbeats, messages, objectives and reviews.

    Examples:

    \b
      gee daemon start
      gee daemon status
      gee daemon stop
    """


@command.command()
def start(
    foreground: Annotated[
        bool, typer.Option("--foreground", help="Stay here, and log to standard error. For systemd.")
    ] = False,
    metrics: Annotated[
        str | None,
        typer.Option(metavar="[HOST:]PORT", help="Serve Prometheus metrics. The default host is 127.0.0.1."),
    ] = None,
    to_file: Annotated[bool, typer.Option("--log-to-file", hidden=True)] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Start this host's daemon. It takes up each new revision by itself.

    It keeps the variables that it was started with. Example:

    \b
      ANTHROPIC_API_KEY=... gee daemon start
    """
    from reconciler.daemon.process import DaemonProcess, metrics_address

    process, address = DaemonProcess.of(Home(home)), None if metrics is None else metrics_address(metrics)
    if foreground:
        from reconciler.daemon.startup import serve

        serve(process, address, to_file=to_file)
        return
    pid = process.start(metrics)
    if output is options.Format.json:
        show_json({"running": True, "pid": pid, "log": str(process.log)})
    else:
        show(f"The daemon is running, as process {pid}. Its log is {process.log}")


@command.command()
def stop(
    now: Annotated[bool, typer.Option("--now", help="Interrupt running activations.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Stop this host's daemon. Its running activations finish first.

    Example:

    \b
      gee daemon stop --now
    """
    from reconciler.daemon.process import DaemonProcess

    waiting = "Waiting for its running activations; `gee daemon stop --now` interrupts them."
    pid = DaemonProcess.of(Home(home)).stop(now=now, slow=lambda: None if now else note(waiting))
    if output is options.Format.json:
        show_json({"running": False, "pid": pid})
    else:
        show(f"The daemon, process {pid}, has stopped." if pid else "No daemon is running on this host.")


@command.command()
def status(home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Show what each daemon is running.

    Example:

    \b
      gee daemon status -o json | jq .running
    """
    from reconciler.daemon.status import daemon_status
    from reconciler.report.status import host_lines

    with Home(home) as opened:
        found = daemon_status(opened, Actor.local())
    show_json(found.as_json()) if output is options.Format.json else show_lines(host_lines(found.hosts))
