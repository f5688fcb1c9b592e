"""Sending a notice by mail, SMS or a chat service, through Apprise."""

import logging
import re

from reconciler.diagnostics import GeeError, install_extra

# These act on the host itself.
_LOCAL = ("blink1", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "syslog", "windows")
_MAIL = (
    *("azure", "brevo", "deltachat", "deltachats", "mailersend", "mailgun", "mailto", "mailtos", "o365"),
    *("postmark", "resend", "sendgrid", "sendpulse", "ses", "smtp2go", "sparkpost"),
)
# What a chat service would make a mention or a disguised link of.
_MARKUP = re.compile(r"(?<!\w)@(?=\w)|<(?=[@!#]|\w+:)|\](?=\()")

# Its messages can hold parts of the address, which is a secret.
logging.getLogger("apprise").disabled = True


def _scheme(address: str) -> str:
    return address.partition("://")[0].lower()


def is_for_apprise(address: str) -> bool:
    return "://" in address and _scheme(address) not in ("http", "https")


def is_mail(address: str) -> bool:
    return _scheme(address) in _MAIL


def send(address: str, subject: str, text: str) -> bool:
    """Whether the service took it. Raises, in words that never hold the address, if it cannot be tried."""
    try:
        from apprise import Apprise, AppriseAsset, NotifyFormat
    except ImportError:
        raise GeeError(f"it needs the extra `notify`: {install_extra('notify')}") from None
    if _scheme(address) in _LOCAL:
        raise GeeError(f"{_scheme(address)} is no network service")
    services = Apprise(asset=AppriseAsset(app_id="gee", app_desc="gee", async_mode=False))
    # As one address: `add` would split a text into several, of any scheme.
    service = Apprise.instantiate(address, asset=services.asset)
    if not (service and services.add(service)):
        raise GeeError("it is not an http or https address, nor one that Apprise knows")
    if not is_mail(address):
        subject, text = "", _MARKUP.sub("\\g<0>\u200b", text)
    return bool(services.notify(text, subject, body_format=NotifyFormat.TEXT))
