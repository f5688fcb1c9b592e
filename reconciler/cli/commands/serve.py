from contextlib import suppress
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import show, show_json
from reconciler.operations.home import Home

PANEL = options.WATCH
SUMMARY = "Serve the web console and the HTTP API"


def command(
    listen: Annotated[
        str, typer.Option(metavar="[HOST:]PORT", help="Where to answer. Port 0 takes any that is free.")
    ] = "127.0.0.1:7700",
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Serve the console, the HTTP API and the hooks of Triggers.

    It prints a link that signs you in. For a team, set up OpenID Connect instead. Example:

    \b
      gee serve --listen 127.0.0.1:7700
    """
    from reconciler.cli.terminal import ending_on_sigterm
    from reconciler.diagnostics import Unavailable, install_extra
    from reconciler.operations.arguments import listen_address

    address = listen_address(listen, "--listen", 7700)
    try:
        from reconciler.server.process import serve
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"`gee serve` needs {error.name}, from the extra `serve`", install_extra("serve")
        ) from None

    def announce(url: str, sign_in: str | None) -> None:
        if output is options.Format.json:
            show_json({"url": url, "sign_in": sign_in})
        elif sign_in:
            show(f"The console is at {url}. This link signs you in, with every role:\n{sign_in}")
        else:
            show(f"The console is at {url}. People sign in with OpenID Connect.")

    with Home(home) as opened, suppress(KeyboardInterrupt), ending_on_sigterm():
        serve(opened, address, announce)
