"""Posts to the Fleet's `notify` entries: to a webhook in a form that Slack accepts, or through Apprise.

A notice is put in the outbox by the transaction that it tells of, and sent afterwards by a process that
has the webhook's secret.
"""

import html
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

import httpx2
from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.plan.model import Change
from reconciler.resolve.selectors import Selectors
from reconciler.resolve.view import FleetView
from reconciler.resources.specs import Event as Topic
from reconciler.resources.specs import FleetSpec, Notification
from reconciler.runtime import apprise_notices
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.state import events, outbox
from reconciler.runtime.state.events import Event, Source
from reconciler.runtime.state.outbox import Notice
from reconciler.runtime.state.pauses import EVERYONE
from reconciler.runtime.state.payloads import Warned
from reconciler.secrets import host_masker, read_secret
from reconciler.text import listing, shorten, visible_lines

MAX_TEXT = 3000
LIFETIME = timedelta(days=1)
_TIMEOUT_SECONDS = 10
_ATTEMPTS = 3
# With these a server says that it did not take the post, so another cannot double it.
_BUSY = (429, 503)
# If its sender dies, a notice is due again after this long.
_CLAIM = timedelta(minutes=5)
_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=30), timedelta(minutes=15)

# It names each address that it calls, once ANTHROPIC_LOG turns it on, and a webhook's is a secret.
logging.getLogger("httpx2").disabled = True


class Sent(NamedTuple):
    delivered: int
    problems: list[str]


class _Fault(NamedTuple):
    problem: str
    """In words that never hold the address."""
    retry: Literal["never", "later", "elsewhere"] = "never"


Wording = str | Callable[[list[str]], str]
"""A notice's text. One about several Gees is worded for those of them that a webhook hears about."""


def notify(
    fleet: FleetView,
    environ: Mapping[str, str],
    topic: Topic,
    text: Wording,
    about: Sequence[str] = (),
    **fields: str,
) -> Sent:
    """Post at once, for a caller who reports the outcome. A webhook that fails stops nothing."""
    texts = _addressed(fleet, topic, text, about, fleet.settings.notify).items()
    faults = [_post(secret, environ, {"text": said, "event": topic, **fields}) for secret, (said, _) in texts]
    return Sent(faults.count(None), [fault.problem for fault in faults if fault])


def result_entries(settings: FleetSpec, channel: str) -> list[Notification]:
    """Those that take a Gee's result on this channel. `webhook` stands for those that have none."""
    taking = (one for one in settings.notify if "result" in one.events)
    return [one for one in taking if (one.channel or "webhook") == channel]


def post_result(
    fleet: FleetView,
    environ: Mapping[str, str],
    text: str,
    channel: str | None,
    count_mail: Callable[[], None],
    **fields: str,
) -> Sent:
    """To a channel's entries, or with None to all. `count_mail` raises if one more mail is too many."""
    entries = fleet.settings.notify if channel is None else result_entries(fleet.settings, channel)
    faults: list[_Fault | None] = []
    for secret in _addressed(fleet, "result", text, [fields["gee"]], entries):
        named_mail = any(one.channel in ("email", "mail") for one in entries if one.url.secret == secret)
        try:
            if apprise_notices.is_mail(read_secret(secret, environ).strip()) or named_mail:
                count_mail()
        except GeeError as error:
            faults.append(_Fault(f"the webhook in secret '{secret}': {error.message}"))
        else:
            faults.append(_post(secret, environ, {"text": text, "event": "result", **fields}))
    return Sent(faults.count(None), [fault.problem for fault in faults if fault])


def queue_notice(
    connection: Connection, host: Host, source: Source, topic: Topic, text: Wording, about: Sequence[str] = ()
) -> bool:
    """False if no webhook wants it. Unless it is `about` other Gees, it is about the source's."""
    fleet = host.fleet()
    if not about and source.gee_uid != EVERYONE:
        gee = find_by_uid(fleet, source.gee_uid, source.gee_name)
        about = [gee.name if gee else source.gee_name]
    texts = _addressed(fleet.stored, topic, text, about, fleet.settings.notify)
    for secret, (said, heard) in texts.items():
        fields = {"revision": str(source.revision)} if source.gee_uid == EVERYONE else {"gee": heard[0]}
        fields |= {"activation": source.activation_id} if source.activation_id else {}
        # The sender cuts it to length, after it has masked the secrets that only it knows.
        kept = shorten(host_masker(host.environ)(said), 4 * MAX_TEXT)
        outbox.add(connection, source, host.clock.now(), secret, {"text": kept, "event": topic, **fields})
    return bool(texts)


def _addressed(
    fleet: FleetView, topic: Topic, text: Wording, about: Sequence[str], entries: Sequence[Notification]
) -> dict[str, tuple[str, list[str]]]:
    """For each webhook's secret: its text, and what it hears about. An entry with `gees` hears only of those.

    Whatever in `about` is no Gee of the fleet goes to the other entries. `sync` goes to all that name it.
    """
    found = {}
    for secret in _webhooks(entries, topic):
        wanted = [one.gees for one in entries if one.url.secret == secret and topic in one.events]
        if "all" in wanted or topic == "sync":
            heard = list(about)
        else:
            index = Selectors({str(number): selector for number, selector in enumerate(wanted)})
            if not (
                heard := [name for name in about if name in fleet.gees and index.matching(fleet.gees[name])]
            ):
                continue
        found[secret] = text if isinstance(text, str) else text(heard), heard
    return found


def drift_wording(changes: Iterable[Change], sentence: str) -> tuple[Wording, list[str]]:
    """The `text` and the `about` of a notice of drift. In the sentence, {} stands for what drifted."""
    keys = {key.name if key.kind == "Gee" else str(key): str(key) for key in (one.key for one in changes)}
    return lambda heard: sentence.format(listing(keys[name] for name in heard)), list(keys)


def send_queued(
    host: Host, activation_id: str | None = None, stopping: Callable[[], bool] = lambda: False
) -> Iterator[Event]:
    """Send what is due, of all or of one activation. Yields the warnings that it adds to the trail."""
    with host.database.read() as connection:
        due = outbox.due(connection, host.clock.now(), activation_id)
    for notice in due:
        if stopping():
            return
        with host.database.write() as connection:
            claimed = outbox.claim(connection, notice, host.clock.now() + _CLAIM)
        if claimed and (warning := _send(host, notice)):
            yield warning


def _send(host: Host, notice: Notice) -> Event | None:
    still_wanted = notice.secret in _webhooks(host.fleet().settings.notify, notice.payload["event"])
    fault = _post(notice.secret, host.environ, notice.payload) if still_wanted else None
    now = host.clock.now()
    expired = now - notice.at > LIFETIME
    with host.database.write() as connection:
        if fault is None or fault.retry == "never" or expired:
            outbox.remove(connection, notice)
        elif fault.retry == "elsewhere" and not notice.attempts:
            outbox.postpone(connection, notice, notice.at)
        else:
            pause = min(_FIRST_RETRY * 2 ** min(notice.attempts, 10), _LONGEST_RETRY)
            outbox.postpone(connection, notice, now + pause)
        if fault is None or (notice.attempts and fault.retry != "never" and not expired):
            return None
        ending = "; the notice is dropped" if notice.attempts or expired else ""
        return events.record(connection, notice.source, now, Warned(), fault.problem + ending)


def _webhooks(entries: Sequence[Notification], topic: str) -> list[str]:
    """The names of the secrets that hold their addresses."""
    return sorted({hook.url.secret for hook in entries if topic in hook.events})


def _post(secret: str, environ: Mapping[str, str], notice: Mapping[str, str]) -> _Fault | None:
    shown = shorten(visible_lines(host_masker(environ)(notice["text"])), MAX_TEXT)
    # Escaped and without markup, a model's text can neither mention a channel nor disguise a link.
    payload = {**notice, "text": html.escape(shown, quote=False), "mrkdwn": False}
    hook = f"the webhook in secret '{secret}'"
    try:
        address = read_secret(secret, environ).strip()
        if apprise_notices.is_for_apprise(address):
            subject = shorten(shown.partition("\n")[0], 120)
            # Apprise does not say whether a failure left it unsent, so another try could double it.
            taken = apprise_notices.send(address, subject, shown)
            return None if taken else _Fault(f"{hook}: the service did not take the notice")
        status = _status_of(address, payload)
    except GeeError as error:
        return _Fault(f"{hook}: {error.message}", "elsewhere")
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError):
        return _Fault(f"{hook}: it is not an http or https address", "elsewhere")
    except httpx2.HTTPError as error:
        unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
        return _Fault(f"{hook}: no answer ({type(error).__name__})", "later" if unsent else "never")
    if httpx2.codes.is_success(status):
        return None
    return _Fault(f"{hook}: it answered {status}", "later" if status in _BUSY else "never")


def _status_of(address: str, payload: Mapping[str, object], attempts: int = _ATTEMPTS) -> int:
    """The answer's body is not read, since it may never end."""
    with httpx2.stream("POST", address, json=payload, timeout=_TIMEOUT_SECONDS) as response:
        status, asked = response.status_code, response.headers.get("retry-after", "")
    if status not in _BUSY or attempts == 1:
        return status
    time.sleep(min(float(asked), _TIMEOUT_SECONDS) if asked.isdecimal() else 1)
    return _status_of(address, payload, attempts - 1)
