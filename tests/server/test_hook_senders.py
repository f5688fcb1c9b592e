"""Each sender signs in a header and a form of its own."""

import hmac
from base64 import b64encode

import httpx2

from tests.support.activations import worker
from tests.support.console import serving
from tests.support.project import resource
from tests.support.triggers import titles

SECRET = "s" * 24


def test_a_signature_counts_in_any_senders_header_and_a_ping_starts_nothing(project, monkeypatch):
    monkeypatch.setenv("GEE_SECRET_SIGNING", SECRET)
    common = {"assign": "all", "secret": {"secret": "signing"}}
    project.apply(
        worker(),
        resource("Trigger", "alerts", event="webhook", **common),
        resource(
            "Trigger", "both", event=["webhook", "issue.opened"], repos=["https://x.invalid/a/b"], **common
        ),
    )
    forges = '{"repository": {"full_name": "a/b"}, "sender": {}}'
    with serving(project) as served, httpx2.Client(base_url=served.url, trust_env=False) as client:
        for number, (name, body, headers, status, fires) in enumerate(
            [
                ("alerts", None, {"Sentry-Hook-Signature": "{hex}"}, 202, True),
                ("alerts", None, {"X-PagerDuty-Signature": "v1=00, v1={hex}"}, 202, True),
                ("alerts", None, {"X-Shopify-Hmac-Sha256": "{base64}"}, 202, True),
                ("both", None, {"Linear-Signature": "{hex}"}, 202, True),
                ("both", forges, {"X-Gitea-Signature": "{hex}"}, 202, False),
                (
                    "alerts",
                    None,
                    {"X-Hub-Signature-256": "sha256={hex}", "X-GitHub-Event": "ping"},
                    202,
                    False,
                ),
                (
                    "alerts",
                    None,
                    {"Sentry-Hook-Signature": "{hex}", "Sentry-Hook-Resource": "installation"},
                    202,
                    False,
                ),
                ("alerts", None, {"Sentry-Hook-Signature": "0{hex}"}, 401, False),
                ("alerts", None, {"Sentry-Hook-Signature": "", "X-GitHub-Event": "ping"}, 401, False),
            ]
        ):
            content, before = (body or f"Alert {number}").encode(), len(titles(project))
            digest = hmac.digest(SECRET.encode(), content, "sha256")
            forms = {"hex": digest.hex(), "base64": b64encode(digest).decode()}
            sent = {header: value.format(**forms) for header, value in headers.items()}
            answer = client.post(f"/hooks/{name}", content=content, headers=sent)
            assert (answer.status_code, len(titles(project)) > before) == (status, fires), headers
