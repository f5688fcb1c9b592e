"""With Okta, Entra and Keycloak, a listed person gets in, or the page names the cause."""

from contextlib import contextmanager

import pytest

from tests.support.activations import fleet, talker
from tests.support.console import serving
from tests.support.identity_providers import CLIENT_ID, CLIENT_SECRET, EMAIL, GROUP, Entra, Keycloak, Okta

BY_ADDRESS, BY_GROUP = {"users": [EMAIL]}, {"groups": [GROUP]}
NO_GROUPS = ("openid", "email", "profile")
ANOTHER_ADDRESS = {"email": "sam@example.com", "email_verified": True}
OVERAGE = {"_claim_names": {"groups": "src1"}}


def variables(provider):
    return {
        "GEE_PUBLIC_URL": "http://127.0.0.1:7700",
        "GEE_OIDC_ISSUER": provider.url,
        "GEE_OIDC_CLIENT_ID": CLIENT_ID,
        "GEE_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        "GEE_OIDC_VERIFIES_EMAIL": "true",
    }


@contextmanager
def browsing(project, provider, entry, **more):
    """A client that follows redirects. Its public address stands for the server's own."""
    project.apply(fleet(access=[{"role": "viewer", **entry}]), talker())
    with provider, serving(project, **variables(provider) | more) as served:

        def proxy(request):
            if request.url.port == 7700:
                request.url = request.url.copy_with(port=served.console.settings.port)

        yield served.client(follow_redirects=True, event_hooks={"request": [proxy]})


@pytest.mark.parametrize(
    ("kind", "changes", "entry"),
    [
        (Okta, {}, BY_ADDRESS),
        (Okta, {"userinfo_status": 503}, BY_GROUP),
        (Entra, {"claims": {"xms_edov": True}}, BY_ADDRESS),
        (Entra, {"claims": {"groups": [GROUP]}}, BY_GROUP),
        (Keycloak, {}, BY_GROUP),
        (Keycloak, {"granted": NO_GROUPS}, BY_ADDRESS),
    ],
)
def test_a_listed_person_lands_where_they_were_going(project, kind, changes, entry):
    with browsing(project, kind(**changes), entry) as client:
        page = client.get("/gees/fixer")
    assert (page.status_code, page.url.path) == (200, "/gees/fixer")


@pytest.mark.parametrize(
    ("kind", "changes", "entry", "settings", "status", "cause"),
    [
        (Okta, {"verified": False}, BY_ADDRESS, {}, 403, "has not verified it"),
        (Okta, {"userinfo": lambda scopes: ANOTHER_ADDRESS}, BY_ADDRESS, {}, 403, "sam@example.com"),
        (Okta, {"userinfo_status": 503}, BY_ADDRESS, {}, 403, "does not say that it is verified"),
        (Entra, {"userinfo_status": 503}, BY_GROUP, {}, 503, "cannot be used"),
        (Okta, {"subject_in_userinfo": "sam"}, BY_ADDRESS, {}, 401, "signing in failed"),
        (Okta, {}, BY_ADDRESS, {"GEE_OIDC_CLIENT_SECRET": "old"}, 401, "GEE_OIDC_CLIENT_SECRET"),
        (Entra, {}, BY_ADDRESS, {}, 403, "xms_edov"),
        (Entra, {"claims": {"xms_edov": False}}, BY_ADDRESS, {}, 403, "has not verified it"),
        (
            Entra,
            {"claims": {"xms_edov": True}},
            BY_ADDRESS,
            {"GEE_OIDC_VERIFIES_EMAIL": ""},
            403,
            "host sets",
        ),
        (Entra, {"claims": OVERAGE}, BY_GROUP, {}, 403, "too many"),
        (Keycloak, {"granted": NO_GROUPS}, BY_GROUP, {}, 403, "refused the scope"),
        (Keycloak, {"granted": ("openid",)}, BY_GROUP, {}, 401, "Invalid scopes: openid email profile)"),
    ],
)
def test_the_page_names_the_cause(project, kind, changes, entry, settings, status, cause):
    with browsing(project, kind(**changes), entry, **settings) as client:
        page = client.get("/gees/fixer")
    assert page.status_code == status and cause in page.text


def test_an_error_that_answers_no_request_of_this_browser_is_not_shown(project):
    with browsing(project, Okta(), BY_GROUP) as client:
        page = client.get("/login/callback?state=1&error=invalid_client&error_description=Ring+this+number")
    assert page.status_code == 401 and "Ring" not in page.text and "invalid_client" not in page.text


@pytest.mark.parametrize(
    ("kind", "changes", "entry", "settings", "status", "cause"),
    [
        (Keycloak, {}, BY_GROUP, {}, "ok", "refuses no scope"),
        (Entra, {}, BY_GROUP, {}, "ok", "refuses no scope"),
        (Keycloak, {"granted": NO_GROUPS}, BY_ADDRESS, {}, "ok", "refuses no scope"),
        (Keycloak, {"granted": NO_GROUPS}, BY_GROUP, {}, "warning", "refuses the scope `groups`"),
        (Okta, {}, BY_ADDRESS, {"GEE_OIDC_VERIFIES_EMAIL": "false"}, "warning", EMAIL),
        (Keycloak, {"granted": ("openid",)}, BY_GROUP, {}, "error", "Invalid scopes: openid email profile"),
        (Okta, {}, BY_GROUP, {"GEE_OIDC_ISSUER": "http://localhost:{port}"}, "error", "calls itself"),
        (Okta, {}, BY_GROUP, {"GEE_OIDC_CLIENT_ID": ""}, "error", "also needs GEE_OIDC_CLIENT_ID"),
        (Okta, {}, BY_GROUP, {"GEE_OIDC_ISSUER": "http://127.0.0.1:{port}/x"}, "error", "does not describe"),
    ],
)
def test_doctor_sees_it_before_anyone_signs_in(
    project, model, monkeypatch, kind, changes, entry, settings, status, cause
):
    project.apply(fleet(access=[{"role": "viewer", **entry}]))
    with kind(**changes) as provider:
        for name, value in (variables(provider) | settings).items():
            monkeypatch.setenv(name, value.format(port=provider.url.rpartition(":")[2]))
        findings = project.gee("doctor", "--online", "-o", "json").expect(2 if status == "error" else 0).json
    *_, last = (finding for finding in findings if finding["name"].startswith(("sign-in", "roles by")))
    assert last["status"] == status and cause in last["detail"]
