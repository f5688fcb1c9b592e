"""The host's own settings, from its variables. It imports nothing heavy."""

import re
import socket
from collections.abc import Mapping

from reconciler.diagnostics import GeeError


def whole_number(environ: Mapping[str, str], name: str, default: int, least: int, most: int) -> int:
    given = environ.get(name, "").strip() or str(default)
    if not (re.fullmatch("[0-9]{1,9}", given) and least <= int(given) <= most):
        raise GeeError(f"{name} is '{given}'", f"set it to a whole number from {least} to {most}")
    return int(given)


def host_name(environ: Mapping[str, str]) -> str:
    name = environ.get("GEE_HOST_NAME", "").strip()
    if name and not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise GeeError(f"GEE_HOST_NAME is '{name}'", "use up to 100 letters, digits, dots and hyphens")
    return name or socket.gethostname()
