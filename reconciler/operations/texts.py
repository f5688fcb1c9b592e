"""Taking a text message from Twilio."""

import re
from urllib.parse import parse_qsl

from reconciler.diagnostics import Forbidden, GeeError, NotFound
from reconciler.operations.home import Home
from reconciler.runtime.apprise_notices import TWILIO_LONGEST
from reconciler.runtime.features.comms import texting, twilio
from reconciler.runtime.notices import fitted
from reconciler.runtime.state.texts import Thread
from reconciler.secrets import read_secret

_MOST_FIELDS = 200


def receive_text(home: Home, url: str, body: bytes, signature: str) -> str:
    """`url` is the one that Twilio posted to. Returns what to text back at once, if anything."""
    try:
        if not (sms := home.fleet().settings.sms):
            raise NotFound("the Fleet has no `sms`")
        token = read_secret(sms.auth_token.secret, home.environ).strip()
        pairs = parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=_MOST_FIELDS)
    except GeeError as error:  # Whatever keeps the sender from being checked is a refusal.
        raise Forbidden(error.message) from None
    except ValueError:
        raise Forbidden("the post is not one of Twilio's forms") from None
    if not twilio.is_signed(token, url, pairs, signature):
        raise Forbidden(f"it is not signed for {url} with the Fleet's `sms.auth_token`")
    fields = dict(pairs)
    thread = Thread(*(fields.get(name, "") for name in ("AccountSid", "From", "To")))
    if thread.sender not in sms.senders:
        raise Forbidden(f"{thread.sender} is not among the Fleet's `sms.senders`")
    if not re.fullmatch("[A-Za-z0-9]{1,64}", sid := fields.get("MessageSid", "")):
        raise Forbidden("it has no MessageSid")
    if not (text := fields.get("Body", "").replace("\0", "").strip()):
        return "Only words reach a Gee, and this text had none."
    try:
        return fitted(texting.receive(home.writer(), sid, thread, text), TWILIO_LONGEST)
    except NotFound as error:
        return f"Sorry, {error.message}: {error.diagnostics[0].remedy}."
