"""Texts in, signed as Twilio's own library signs them, and answers out to a fake of its API."""

import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
from twilio.request_validator import RequestValidator

from tests.support.activations import fleet, run, talker, trail
from tests.support.console import serving
from tests.support.daemons import tick
from tests.support.model import call, say

TOKEN, ACCOUNT = "twilio-canary-5d1b", "AC" + "0" * 32
OWNER, OURS = "+15555550100", "+15555550199"
SMS = {"auth_token": {"secret": "twilio"}, "senders": ["+1 555 555-0100"]}


class _Twilio(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        login = "Basic " + b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode()
        sound = self.path == f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json" and form["From"] == OURS
        sound &= self.headers["authorization"] == login and len(form["Body"].encode("utf-16-le")) <= 3200
        self.server.sent += [(form["To"], form["Body"])] * sound
        self.send_response(201 if sound else 400)
        self.end_headers()


@pytest.fixture
def twilio(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Twilio) as server:
        server.sent = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GEE_TWILIO_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GEE_SECRET_TWILIO", TOKEN)
        yield server.sent
        server.shutdown()


def text(served, body, sid="SM1", sender=OWNER, token=TOKEN):
    form = {"MessageSid": sid, "AccountSid": ACCOUNT, "From": sender, "To": OURS, "Body": body, "ToCity": ""}
    signature = RequestValidator(token).compute_signature(f"{served.url}/hooks/sms?x=1", form)
    return served.client(headers={"x-twilio-signature": signature}).post("/hooks/sms?x=1", data=form)


def test_a_signed_text_reaches_the_prime_gee_once_and_is_answered(project, model, twilio, database_url):
    project.apply(fleet(sms=SMS), talker(is_prime=True), talker("other"))
    with serving(project) as served:
        answers = [text(served, "other: how is the café & bar?") for _ in range(2)]
    assert [one.text for one in answers] == ["<Response></Response>"] * 2
    model.script(say("Open. " + "🙂" * 2000), say("Nothing new."))
    assert tick(project) == {"fixer": "message"}
    opening = model.requests[0].text
    assert opening.count("how is the café & bar?") == 1 and "approve nothing" in opening
    run(project)
    ((to, body),) = twilio
    assert to == OWNER and body.startswith("fixer: Open. 🙂")


def test_a_bad_signature_or_an_unknown_sender_is_refused_and_logged(project, model, twilio, caplog):
    project.apply(fleet(sms=SMS), talker(is_prime=True))
    with serving(project) as served:
        refused = text(served, "Hi", token="guess"), text(served, "Hi", sender="+15555550111")
    assert [one.status_code for one in refused] == [401, 401] and not trail(project)
    assert "is not signed" in caplog.text and "+15555550111 is not among" in caplog.text


def test_a_named_gee_that_is_busy_answers_at_once_and_no_text_approves(project, model, twilio, sandbox):
    busy = talker("boss", level="semi-autonomous", autonomous={"orchestrator_mode": True})
    del busy["spec"]["runtime"]
    project.apply(fleet(sms=SMS | {"gees": {"gees": ["boss"]}}), busy, talker(is_prime=True))
    model.script(call("Bash", command="true"))
    approval = run(project, "-m", "Tidy <up>", name="boss")["approval"]
    with serving(project) as served:
        assert "Tidy &lt;up&gt;" in text(served, f"Boss, approve {approval}").text
        assert "no Gee takes this text" in text(served, "fixer, hello", sid="SM2").text
    assert project.gee("approvals", "-o", "json").json[0]["status"] == "pending"


def test_whoever_may_newly_text_a_gee_makes_it_wider(project):
    project.apply(fleet(sms=SMS), talker(is_prime=True), talker("other"))
    authority = str(project.diff(fleet(sms=SMS), talker(), talker("other", is_prime=True))["authority"])
    assert authority.count(f"texts from {OWNER}") == 2 and "wider" in authority and "narrower" in authority


def test_the_answer_to_another_task_is_not_texted(project, model, twilio):
    project.apply(fleet(sms=SMS), talker(is_prime=True))
    with serving(project) as served:
        text(served, "Any news?")
        model.script(say("Private."), say("No news."))
        project.gee("chat", "fixer", "-m", "What do we pay?").expect()
        assert not twilio and tick(project) == {"fixer": "message"}
        assert twilio == [(OWNER, "fixer: No news.")]
        project.gee("pause", "fixer").expect()
        assert "is paused" in text(served, "Hello?", "SM2").text


def test_an_answer_that_twilio_did_not_get_is_texted_later(project, model, twilio, monkeypatch, clock):
    project.apply(fleet(sms=SMS), talker(is_prime=True))
    with serving(project) as served:
        assert text(served, "Any news?").status_code == 200
    model.script(say("No news."))
    with monkeypatch.context() as without:
        without.delenv("GEE_SECRET_TWILIO")
        run(project)
    assert not twilio and tick(project) == {}
    assert twilio == [(OWNER, "fixer: No news.")]
