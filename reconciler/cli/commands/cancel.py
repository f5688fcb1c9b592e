from reconciler.cli import options
from reconciler.cli.output import show, show_json

PANEL = options.WATCH


def command(
    name: options.GeeName, home: options.Home = None, output: options.Output = options.Format.text
) -> None:
    """End a Gee's running or waiting activation, on whichever host it is.

    Its next heartbeat still comes; `gee pause` stops that. Example:

    \b
      gee cancel analyst
    """
    from reconciler.cli.steering import named
    from reconciler.locations import find_home
    from reconciler.runtime.activation.lifecycle import cancel
    from reconciler.runtime.host import open_host, operator

    with open_host(find_home(home)) as host:
        ended = {gee.name: cancel(host, gee.uid, operator()) for gee in named(host.fleet(), name)}
    if output is options.Format.json:
        show_json([{"name": each, "activation": one and one.id} for each, one in ended.items()])
        return
    for each, one in ended.items():
        show(f"Cancelled activation {one.id} of {each}." if one else f"{each} has no activation to cancel.")
