"""Which addresses count, and what signing out means, with real Gitea and real Chromium."""

import pytest
from playwright.sync_api import expect

from reconciler.diagnostics import Forbidden, GeeError
from reconciler.operations.access import scope_of
from reconciler.operations.home import Home
from reconciler.server.login import actor_of
from reconciler.server.settings import read_settings
from tests.server.test_browser import new_page, sign_in_at_gitea
from tests.support.activations import fleet, run, talker, trail
from tests.support.console import ServeProcess, chromium, free_port, serving
from tests.support.gitea import shared_gitea
from tests.support.model import call

PROVIDER = {
    "GEE_PUBLIC_URL": "http://127.0.0.1:7700",
    "GEE_OIDC_ISSUER": "http://127.0.0.1:1",
    "GEE_OIDC_CLIENT_ID": "gee",
    "GEE_OIDC_CLIENT_SECRET": "dummy-secret",
}


def test_an_address_gives_no_role_and_back_does_not_sign_in_again(project, model):
    gitea, port = shared_gitea(), free_port()
    url, admin = f"http://127.0.0.1:{port}", gitea.admin
    for name in ("leaver", "claimant"):
        gitea.user(name)
    sub = admin.api("GET", "/users/leaver")["id"]
    application = {"name": "out", "redirect_uris": [f"{url}/login/callback"], "confidential_client": True}
    client = admin.api("POST", "/user/applications/oauth2", application)
    settings = {
        "GEE_PUBLIC_URL": url,
        "GEE_OIDC_ISSUER": gitea.url,
        "GEE_OIDC_CLIENT_ID": client["client_id"],
        "GEE_OIDC_CLIENT_SECRET": client["client_secret"],
    }
    access = [{"role": "approver", "users": [sub, "claimant@example.com"]}]
    project.apply(fleet(access=access), talker(level="supervised"))
    model.script(call("Remember", text="A fact"))
    link = f"{url}/approvals/{run(project)['approval']}"

    with ServeProcess(project, port, **settings) as server, chromium() as browser:
        claimant = new_page(browser)
        claimant.goto(link)
        sign_in_at_gitea(claimant, "claimant")
        expect(claimant.locator("main")).to_contain_text("has no role here")
        expect(claimant.locator("main")).to_contain_text("GEE_OIDC_VERIFIES_EMAIL")
        server.says("claimant@example.com does not count in `users` until the host sets GEE_OIDC_VERIFIES")

        page = new_page(browser)
        page.goto(link)
        sign_in_at_gitea(page, "leaver")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Signed out")
        page.go_back()
        expect(page).to_have_url(link)
        expect(page.locator("h1")).to_have_text("Signed out")
        assert page.get_by_role("button", name="Approve").count() == 0
        assert page.request.get(f"{url}/api/v1/status").status == 401

        with page.expect_request(lambda request: "prompt=login" in request.url):
            page.get_by_role("link", name="Sign in").click()
        page.get_by_role("button", name="Approve").click()  # Gitea ignores `prompt`.
        expect(page.get_by_role("status")).to_contain_text("Approved")
    assert f"leaver (sub {sub})" in trail(project, "approval")[-1]["summary"]


def test_signing_out_of_a_lapsed_session_also_ends_signing_in_unasked(project):
    with serving(project, **PROVIDER) as served:
        client = served.client()
        assert client.get("/gees").status_code == 303
        assert "Signed out" in client.post("/logout").text
        again = client.get("/gees")
        assert again.status_code == 401 and 'href="/login?next=%2Fgees"' in again.text


def test_someone_who_lacks_one_role_for_their_address_is_told_the_setting(project):
    access = [{"role": "viewer", "users": ["1"]}, {"role": "approver", "users": ["kim@example.com"]}]
    project.apply(talker(), fleet(access=access))
    claims = {"sub": "1", "email": "kim@example.com", "email_verified": True}
    with pytest.raises(Forbidden) as refused:
        scope_of(Home(), actor_of(claims), "approver")
    assert "GEE_OIDC_VERIFIES_EMAIL" in refused.value.diagnostics[0].remedy


@pytest.mark.parametrize(("value", "counts"), [("", False), ("false", False), ("0", False), ("True", True)])
def test_only_true_makes_addresses_count(value, counts):
    settings = read_settings(PROVIDER | {"GEE_OIDC_VERIFIES_EMAIL": value}, "127.0.0.1", 7700)
    assert settings.provider.verifies_email is counts


def test_a_setting_that_is_neither_true_nor_false_is_refused():
    with pytest.raises(GeeError, match="GEE_OIDC_VERIFIES_EMAIL"):
        read_settings(PROVIDER | {"GEE_OIDC_VERIFIES_EMAIL": "perhaps"}, "127.0.0.1", 7700)
