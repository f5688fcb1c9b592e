"""What a stdio MCP server needs in order to start in a sandbox, and why one cannot."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.gee import DOWNLOAD_REMEDY, McpServer
from reconciler.sandbox.view import host_view, search_path, user_home

# With no network, these installers would otherwise retry for over a minute.
_OFFLINE = {"npm_config_offline": "true", "UV_OFFLINE": "1", "PIP_RETRIES": "0"}


def launch_variables(gee: EffectiveGee, server: McpServer, environ: Mapping[str, str]) -> dict[str, str]:
    variables = dict(_OFFLINE) if gee.runtime.sandbox == "sealed" else {}
    user_base, program = (
        user_home(environ) / ".local",
        shutil.which(server.argv[0], path=search_path(environ)),
    )
    if gee.sandbox_image:
        return variables
    if program and Path(program).parent == user_base / "bin":  # Python looks under the sandbox's own HOME.
        variables["PYTHONUSERBASE"] = str(user_base)
    return variables


def launch_fault(
    gee: EffectiveGee, server: McpServer, home: Path, environ: Mapping[str, str]
) -> GeeError | None:
    """As far as can be told without starting it. A repo's `setup` may yet supply what the host lacks."""
    if server.command is None or gee.images:  # An image has programs of its own.
        return None
    has_setup, view = any(repo.setup for repo in gee.repos), host_view(environ, home)
    # A program on PATH can be a link to one that is hidden.
    program = shutil.which(server.command, path=search_path(environ)) or server.command
    for word in (program, *server.argv[1:]) if gee.runtime.sandbox != "unconfined" else ():
        if os.path.isabs(word) and os.path.isfile(word) and not view.shows(Path(word).resolve()):
            return GeeError(
                f"the sandbox hides {word}", f"add {Path(word).resolve().parent} to GEE_SANDBOX_READ"
            )
    if has_setup:
        return None
    if server.downloads_itself and gee.runtime.sandbox == "sealed":
        return GeeError(f"{server.command} downloads it, and the sandbox has no network", DOWNLOAD_REMEDY)
    in_a_checkout = "/" in server.command and not os.path.isabs(server.command)
    if in_a_checkout or shutil.which(server.command, path=search_path(environ)):
        return None
    usual = user_home(environ) / ".local/bin"
    remedy = (
        f"add {usual} to PATH"
        if (usual / server.command).is_file()
        else "install it, or add its folder to PATH"
    )
    return GeeError(f"{server.command} is not on this host's PATH", remedy)
