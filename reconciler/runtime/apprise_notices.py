"""Sending a notice by mail, SMS or a chat service, through Apprise."""

import logging
import re
import socket
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal

from reconciler.diagnostics import GeeError, install_extra
from reconciler.text import shorten

# These act on the host itself.
_LOCAL = ("blink1", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "syslog", "windows")
_MAIL = (
    *("azure", "brevo", "deltachat", "deltachats", "mailersend", "mailgun", "mailto", "mailtos", "o365"),
    *("postmark", "resend", "sendgrid", "sendpulse", "ses", "smtp2go", "sparkpost"),
)
# What a chat service would make a mention or a disguised link of.
_MARKUP = re.compile(r"(?<!\w)@(?=\w)|<(?=[@!#]|\w+:)|\](?=\()")

# Apprise declares one segment of 160, but Twilio joins up to this many UTF-16 units.
TWILIO_LONGEST = 1600
_NO_CONNECTION = (ConnectionRefusedError, socket.gaierror)
_BUSY = re.compile(r"error=(429|503)\b")

# For each thing that Apprise logs during a send: whether it shows that nothing left this host.
_unsent: ContextVar[list[bool]] = ContextVar("unsent")


def _read_log(record: logging.LogRecord) -> bool:
    """Apprise says why it failed only in its log. Nothing is let out, since it may quote the address."""
    error = sys.exception()
    while error and not isinstance(error, _NO_CONNECTION):
        error = error.__cause__ or error.__context__
    _unsent.get([]).append(bool(error or _BUSY.search(record.getMessage())))
    return False


logging.getLogger("apprise").setLevel(logging.INFO)  # At this level it logs each recipient that it reached.
logging.getLogger("apprise").addFilter(_read_log)


def _scheme(address: str) -> str:
    return address.partition("://")[0].lower()


def is_for_apprise(address: str) -> bool:
    return "://" in address and _scheme(address) not in ("http", "https")


def is_mail(address: str) -> bool:
    return _scheme(address) in _MAIL


def send(address: str, text: str, cut: Callable[[str, int], str]) -> Literal["taken", "unsent", "unknown"]:
    """`unsent` is certain. Raises, in words that never hold the address, if it cannot be tried."""
    try:
        from apprise import Apprise, AppriseAsset, NotifyFormat, OverflowMode
    except ImportError:
        raise GeeError(f"it needs the extra `notify`: {install_extra('notify')}") from None
    if _scheme(address) in _LOCAL:
        raise GeeError(f"{_scheme(address)} is no network service")
    services = Apprise(asset=AppriseAsset(app_id="gee", app_desc="gee", async_mode=False))
    # As one address: `add` would split a text into several, of any scheme.
    service = Apprise.instantiate(address, asset=services.asset)
    if not (service and services.add(service)):
        raise GeeError("it is not an http or https address, nor one that Apprise knows")
    subject = shorten(text.partition("\n")[0], 120)
    if not is_mail(address):
        subject, text = "", _MARKUP.sub("\\g<0>\u200b", text)
    # Unless the address says how to split or cut it, Apprise sends it whole, and the service refuses it.
    longest = TWILIO_LONGEST if _scheme(address) == "twilio" else service.body_maxlen
    is_bound = service.overflow_mode == OverflowMode.UPSTREAM and longest > 0
    text = cut(text, longest if is_bound else sys.maxsize)
    signs: list[bool] = []
    _unsent.set(signs)
    if services.notify(text, subject, body_format=NotifyFormat.TEXT):
        return "taken"
    return "unsent" if signs and all(signs) else "unknown"
