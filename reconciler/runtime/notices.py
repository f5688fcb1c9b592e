"""The outbox's sender. Every notice, result and text leaves through it.

A notice is put in the outbox by the transaction that it tells of, and sent afterwards by a process that
has its secret: to a webhook in a form that Slack accepts, through Apprise, or through Twilio.
"""

import html
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple
from urllib.parse import quote

from sqlalchemy import Connection

from reconciler.backoff import Backoff
from reconciler.diagnostics import GeeError
from reconciler.plan.model import Change
from reconciler.resolve.selectors import Selectors
from reconciler.resolve.texting import senders_for
from reconciler.resolve.view import FleetView
from reconciler.resources.specs import Event as Topic
from reconciler.resources.specs import Notification
from reconciler.runtime import apprise_notices
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.state import events, outbox
from reconciler.runtime.state.events import Source, TrailEvent
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.outbox import Notice
from reconciler.runtime.state.pauses import EVERYONE
from reconciler.runtime.state.payloads import Warned
from reconciler.runtime.state.texts import Thread
from reconciler.secrets import host_masker, read_secret
from reconciler.settings import HostSettings, console_link_base
from reconciler.text import listing, shorten, visible_lines

MAX_TEXT = 3000
LIFETIME = timedelta(days=1)
_TEXT = "text"
_RETRYING = "; the daemon or `gee tick` tries again for a day"
_TIMEOUT_SECONDS = 10
_ATTEMPTS = 3
# With these a server says that it did not take the post, so another cannot double it.
_BUSY = (429, 503)
# A service can take each post and still answer with an error, so these are few.
_MOST_REPEATS = 4
_REPEAT_MARK = "(This may be a repeat.) "
# A sender that has recorded no outcome after this long is taken for dead.
_CLAIM = timedelta(minutes=5)
_BACKOFF = Backoff(first=30, longest=15 * 60)

# It names each address that it calls, once ANTHROPIC_LOG turns it on, and a webhook's is a secret.
logging.getLogger("httpx2").disabled = True


class Sent(NamedTuple):
    """How the first attempts went."""

    delivered: int
    retrying: int
    problems: list[str]
    withheld: int = 0
    """Mails that a limit kept from being tried."""


class _Fault(NamedTuple):
    problem: str
    """In words that never hold the address."""
    retry: Literal["never", "later", "elsewhere", "marked"] = "never"
    """`marked` is for one that may have arrived: the next attempt says that it may be a repeat."""


Wording = str | Callable[[list[str]], str]
"""A notice's text. One about several Gees is worded for those of them that a webhook hears about."""


def queue_notice(
    connection: Connection,
    host: Host,
    source: Source,
    topic: Topic,
    text: Wording,
    about: Sequence[str] = (),
    **more: str,
) -> bool:
    """False if no webhook wants it. Unless it is `about` other Gees, it is about the source's.

    `more` is posted beside the text, except `link`, which is kept in the text if that has to be cut.
    """
    return queue_once(connection, host, source, [topic], text, about, more)


def queue_once(
    connection: Connection,
    host: Host,
    source: Source,
    topics: Sequence[Topic],
    text: Wording,
    about: Sequence[str],
    more: Mapping[str, str],
) -> bool:
    """As `queue_notice`. A webhook hears of each Gee under the first of these topics that it takes for it."""
    fleet = host.fleet()
    if not about and source.gee_uid != EVERYONE:
        about = [_name_of(host, source)]
    told: dict[str, set[str]] = {}
    for topic in topics:
        for secret, heard in _addressed(fleet.stored, topic, about, fleet.settings.notify).items():
            news = [name for name in heard if name not in told.get(secret, ())]
            if secret in told and not news:
                continue
            told.setdefault(secret, set()).update(news)
            fields = {"revision": str(source.revision)} if source.gee_uid == EVERYONE else {"gee": news[0]}
            fields |= {"activation": source.activation_id} if source.activation_id else {}
            payload = _payload(host, topic, text if isinstance(text, str) else text(news), {**fields, **more})
            outbox.add(connection, source, host.clock.now(), secret, payload)
    return bool(told)


def result_entries(fleet: FleetView, gee: str, channel: str) -> list[Notification]:
    """Those that take this Gee's results on a channel. The empty name is that of the unnamed entries."""
    return [
        entry
        for entry in fleet.settings.notify
        if (entry.channel or "") == channel and _addressed(fleet, "result", [gee], [entry])
    ]


def send_result(host: Host, source: Source, entries: Sequence[Notification], text: str) -> Sent:
    """For a caller who must know the outcome. What certainly did not arrive stays in the outbox."""
    console, activation = console_link_base(host.environ), source.activation_id
    link = f"{console}/activations/{activation}" if console else f"The rest: `gee show {activation}`"
    fields = {"gee": source.gee_name, "activation": activation, "link": link}
    payloads = {
        entry.url.secret: _payload(host, "result", text, {**fields, "channel": entry.channel or ""})
        for entry in entries
    }
    return _send_now(host, source, payloads)


def send_text(host: Host, source: Source, secret: str, thread: Thread, text: str) -> Sent:
    """As `send_result`, to a phone. `secret` names Twilio's token."""
    return _send_now(host, source, {secret: _payload(host, _TEXT, text, thread._asdict())})


def _payload(host: Host, topic: str, text: str, fields: Mapping[str, str]) -> dict[str, str]:
    # The sender cuts it to length, after it has masked the secrets that only it knows.
    return {"text": shorten(host_masker(host.environ)(text), 4 * MAX_TEXT), "event": topic, **fields}


def _send_now(host: Host, source: Source, payloads: Mapping[str, dict[str, str]]) -> Sent:
    now, notices = host.clock.now(), []
    with host.database.write() as connection:
        for secret, payload in payloads.items():
            notices.append(outbox.add(connection, source, now, secret, payload))
            # In the same transaction, or a daemon could send it and keep the outcome to itself.
            outbox.claim(connection, notices[-1], now + _CLAIM)
    faults = []
    for notice in notices:
        fault = _attempt(host, notice)
        retried(_settle)(host, notice, fault)
        if fault:
            faults.append(fault)
    retrying = sum(fault.retry != "never" for fault in faults)
    problems = [fault.problem + ("" if fault.retry == "never" else _RETRYING) for fault in faults]
    return Sent(len(notices) - len(faults), retrying, problems)


def _name_of(host: Host, source: Source) -> str:
    gee = find_by_uid(host.fleet(), source.gee_uid, source.gee_name)
    return gee.name if gee else source.gee_name


def _addressed(
    fleet: FleetView, topic: Topic, about: Sequence[str], entries: Sequence[Notification]
) -> dict[str, list[str]]:
    """For each webhook's secret, what it hears about. An entry with `gees` hears only of those.

    Whatever in `about` is no Gee of the fleet goes to the other entries. `sync` reaches every entry that
    takes it, but one with `gees` hears what it is `about` only if its `events` asks for `sync`.
    """
    found = {}
    for secret in _webhooks(entries, topic):
        wanted = [one.gees for one in entries if one.url.secret == secret and topic in one.events]
        if "all" in wanted or (topic == "sync" and _asks_for_sync(entries, secret)):
            heard = list(about)
        elif topic == "sync":
            heard = []
        else:
            index = Selectors({str(number): selector for number, selector in enumerate(wanted)})
            if not (
                heard := [name for name in about if name in fleet.gees and index.matching(fleet.gees[name])]
            ):
                continue
        found[secret] = heard
    return found


def _asks_for_sync(entries: Sequence[Notification], secret: str) -> bool:
    explicit = (entry for entry in entries if "events" in entry.model_fields_set)
    return any(entry.url.secret == secret and "sync" in entry.events for entry in explicit)


def drift_wording(changes: Iterable[Change], sentence: str) -> tuple[Wording, list[str]]:
    """The `text` and the `about` of a notice of drift. In the sentence, {} stands for what drifted."""
    keys = {key.name if key.kind == "Gee" else str(key): str(key) for key in (one.key for one in changes)}
    return lambda heard: sentence.format(listing(keys[name] for name in heard)), list(keys)


def send_queued(
    host: Host,
    wanted: Callable[[Notice], bool] = lambda notice: True,
    stopping: Callable[[], bool] = lambda: False,
) -> Iterator[TrailEvent]:
    """Send what is due and `wanted`. Yields the warnings that it adds to the trail."""
    with host.database.read() as connection:
        due = outbox.due(connection, host.clock.now())
    for notice in filter(wanted, due):
        if stopping():
            return
        with host.database.write() as connection:
            # An alert that arrived after its all-clear would leave people with the wrong state.
            in_turn = notice.payload["event"] != "sync" or not outbox.has_earlier(connection, notice)
            claimed = in_turn and outbox.claim(connection, notice, host.clock.now() + _CLAIM)
        if claimed and (warning := _send(host, notice)):
            yield warning


def _send(host: Host, notice: Notice) -> TrailEvent | None:
    if not _is_still_wanted(host, notice):
        with host.database.write() as connection:
            outbox.remove(connection, notice)
        return None
    fault = _abandoned(notice) if notice.is_claimed else _attempt(host, notice)
    kept = retried(_settle)(host, notice, fault)
    if fault is None or (kept and notice.attempts):
        return None
    ending = "; the notice is dropped" if notice.attempts else ""
    if kept:
        ending = "; the daemon or `gee tick` sends it again" if fault.retry == "marked" else _RETRYING
    with host.database.write() as connection:
        return events.record(connection, notice.source, host.clock.now(), Warned(), fault.problem + ending)


def _abandoned(notice: Notice) -> _Fault:
    """It may have arrived, so it is not sent again. The trail keeps what it said."""
    return _Fault(f"a process died while it was sending this: {shorten(notice.payload['text'], 500)}")


def _is_still_wanted(host: Host, notice: Notice) -> bool:
    """An apply since it was queued may have taken its destination away."""
    fleet, topic = host.fleet(), notice.payload["event"]
    if topic == _TEXT:
        sms, gee = fleet.settings.sms, fleet.gees.get(_name_of(host, notice.source))
        in_use = sms is not None and sms.auth_token.secret == notice.secret
        return bool(in_use and gee and notice.payload["sender"] in senders_for(sms, gee.spec))
    entries: Sequence[Notification] = fleet.settings.notify
    if topic == "result":
        entries = result_entries(fleet.stored, _name_of(host, notice.source), notice.payload["channel"])
    return notice.secret in _webhooks(entries, topic)


def _settle(host: Host, notice: Notice, fault: _Fault | None) -> bool:
    """Whether the notice stays, for another attempt."""
    now = host.clock.now()
    with host.database.write() as connection:
        if fault is None or fault.retry == "never" or now - notice.at > LIFETIME:
            outbox.remove(connection, notice)
            return False
        if fault.retry == "marked":
            notice = notice._replace(payload=notice.payload | {"repeat": str(_repeats(notice) + 1)})
        if fault.retry == "elsewhere" and not notice.attempts:
            outbox.postpone(connection, notice, notice.at)
        else:
            pause = timedelta(seconds=_BACKOFF.after(notice.attempts + 1))
            outbox.postpone(connection, notice, now + pause)
    return True


def _repeats(notice: Notice) -> int:
    return int(notice.payload.get("repeat", 0))


def _may_repeat(notice: Notice) -> bool:
    """A lost alert is worse than a second one. But a result's or a text's receiver may act on each copy."""
    return notice.payload["event"] not in ("result", _TEXT) and _repeats(notice) < _MOST_REPEATS


def _webhooks(entries: Sequence[Notification], topic: str) -> list[str]:
    """The names of the secrets that hold their addresses."""
    return sorted({hook.url.secret for hook in entries if topic in hook.events})


def _attempt(host: Host, notice: Notice) -> _Fault | None:
    import httpx2  # Most commands send nothing, and it is slow to import.

    is_text = notice.payload["event"] == _TEXT
    name = "Twilio" if is_text else f"the webhook in secret '{notice.secret}'"
    try:
        secret = read_secret(notice.secret, host.environ).strip()
        text = visible_lines(host_masker(host.environ)(notice.payload["text"]))
        text = _REPEAT_MARK + text if _repeats(notice) else text
        fault = _text(secret, notice, text, host.environ) if is_text else _post(secret, notice, text)
    except GeeError as error:
        fault = _Fault(error.message, "elsewhere")
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError):
        fault = _Fault("it is not an http or https address", "elsewhere")
    except httpx2.HTTPError as error:
        unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
        fault = _Fault(f"no answer ({type(error).__name__})", "later" if unsent else "marked")
    if fault and fault.retry == "marked" and not _may_repeat(notice):
        fault = fault._replace(retry="never")
    return fault and fault._replace(problem=f"{name}: {fault.problem}")


def _post(address: str, notice: Notice, text: str) -> _Fault | None:
    link = notice.payload.get("link", "")
    if apprise_notices.is_for_apprise(address):
        outcome = apprise_notices.send(
            address, text, lambda body, most: fitted(body, min(most, MAX_TEXT), link)
        )
        if outcome == "taken":
            return None
        return _Fault("the service did not take the notice", "later" if outcome == "unsent" else "marked")
    # Slack would take `channel` for one of its own.
    fields = {name: value for name, value in notice.payload.items() if name not in ("channel", "link")}
    # Escaped and without markup, a model's text can neither mention a channel nor disguise a link.
    escaped = html.escape(fitted(text, MAX_TEXT, link), quote=False)
    return _refusal(_status_of(address, {**fields, "text": escaped, "mrkdwn": False}))


def _text(token: str, notice: Notice, text: str, environ: Mapping[str, str]) -> _Fault | None:
    import httpx2

    thread = Thread(*(notice.payload[name] for name in Thread._fields))
    api = HostSettings(environ).twilio_url
    url = f"{api}/2010-04-01/Accounts/{quote(thread.account, safe='')}/Messages.json"
    form = {"From": thread.number, "To": thread.sender, "Body": fitted(text, apprise_notices.TWILIO_LONGEST)}
    answer = httpx2.post(url, data=form, auth=(thread.account, token), timeout=_TIMEOUT_SECONDS)
    why = shorten(host_masker(environ)(" ".join(answer.text.split())), 300)
    return _refusal(answer.status_code, f": {why}")


def _refusal(status: int, why: str = "") -> _Fault | None:
    if status // 100 == 2:
        return None
    problem = f"it answered {status}{why}"
    if status in _BUSY:
        return _Fault(problem, "later")
    return _Fault(problem, "marked" if status // 100 == 5 else "never")


def fitted(text: str, most: int, link: str = "") -> str:
    """At most so many UTF-16 units, which is how the strictest services count. A cut text keeps its link."""
    units = text.encode("utf-16-le", errors="replace")
    if len(units) <= 2 * most:
        return text
    head = units[: 2 * max(most - 3, 0)].decode("utf-16-le", errors="ignore") + "..."
    if link in head or len(link) > most:
        return head
    room = most - len(link) - 1
    return link if room < 4 else fitted(text.replace(f"\n{link}", "", 1), room) + f"\n{link}"


def _status_of(address: str, payload: Mapping[str, object], attempts: int = _ATTEMPTS) -> int:
    """The answer's body is not read, since it may never end."""
    import httpx2

    with httpx2.stream("POST", address, json=payload, timeout=_TIMEOUT_SECONDS) as response:
        status, asked = response.status_code, response.headers.get("retry-after", "")
    if status not in _BUSY or attempts == 1:
        return status
    time.sleep(min(float(asked), _TIMEOUT_SECONDS) if asked.isdecimal() else 1)
    return _status_of(address, payload, attempts - 1)
