import os
import re
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines
from reconciler.diagnostics import GeeError
from reconciler.locations import find_home

if TYPE_CHECKING:
    from reconciler.daemon.process import DaemonProcess

PANEL = options.RUN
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


def _process(home: str | None) -> "DaemonProcess":
    from reconciler.daemon.process import DaemonProcess
    from reconciler.runtime.settings import host_name

    return DaemonProcess(find_home(home), host_name(os.environ))


def _address(text: str) -> tuple[str, int]:
    name, _, port = text.strip().rpartition(":")
    if not (re.fullmatch("[0-9]{1,5}", port) and int(port) < 2**16):
        raise GeeError(f"--metrics cannot read '{text}'", "write a port, as in 9464 or 0.0.0.0:9464")
    return name.strip("[]") or "127.0.0.1", int(port)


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
    process, address = _process(home), None if metrics is None else _address(metrics)
    if foreground:
        from reconciler.daemon.startup import serve

        serve(process, address, to_file=to_file)
        return
    from reconciler.home.stored import StoredFleet

    StoredFleet.current(process.home)  # So that a mistyped home is not given a log.
    passed_on = [f"--home={process.home}", *([f"--metrics={metrics}"] if metrics else [])]
    pid = process.spawn(["daemon", "start", "--foreground", "--log-to-file", *passed_on])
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
    """Stop this host's daemon, once its running activations have finished.

    Example:

    \b
      gee daemon stop --now
    """
    waiting = "Waiting for its running activations; `gee daemon stop --now` interrupts them."
    pid = _process(home).stop(now=now, slow=lambda: None if now else note(waiting))
    if output is options.Format.json:
        show_json({"running": False, "pid": pid})
    else:
        show(f"The daemon, process {pid}, has stopped." if pid else "No daemon is running on this host.")


@command.command()
def status(home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Show the daemons of this home, and what each is running.

    Example:

    \b
      gee daemon status -o json | jq .running
    """
    from reconciler.cli.statuses import host_lines, hosts_json
    from reconciler.runtime.host import open_host
    from reconciler.services.status import daemons

    process = _process(home)
    with open_host(process.home) as host:
        hosts, running = daemons(host)
    if output is options.Format.json:
        pid = process.pid()
        show_json({"running": pid is not None, "pid": pid or None, "hosts": hosts_json(hosts, running)})
    else:
        show_lines(host_lines(hosts, running))
