"""The console in real Chromium, with real Gitea as the identity provider and as a sender of webhooks."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.server.conftest import two_teams
from tests.support.activations import fleet, objective, run, talker, trail, worker
from tests.support.console import DESKTOP, PHONE, ServeProcess, chromium, free_port, serving
from tests.support.daemons import DaemonProcess, daemon_thread, history, status
from tests.support.gitea import PASSWORD, eventually, shared_gitea
from tests.support.model import call, say
from tests.support.project import team

expect.set_options(timeout=60_000)
LISTEN = """() => {
    window.heard = [];
    new EventSource("/api/v1/logs?follow=true").onmessage = event => heard.push(event.data);
}"""
HOSTILE = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>\u202e</pre>"


@pytest.fixture
def browser():
    with chromium() as launched:
        yield launched


def new_page(browser, **options):
    """With `complaints`: its script errors, and whatever the content security policy stopped."""
    page = browser.new_context(**options).new_page()
    page.set_default_timeout(60_000)
    page.complaints = []
    page.on("pageerror", page.complaints.append)
    page.on(
        "console", lambda said: "Content Security Policy" in said.text and page.complaints.append(said.text)
    )
    return page


def sign_in_at_gitea(page, name):
    page.fill("#user_name", name)
    page.fill("#password", PASSWORD)
    page.press("#password", "Enter")
    page.click("#authorize-app")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_approver_follows_a_notice_and_a_viewer_cannot(project, model, webhook, upstream, browser):
    gitea, port = shared_gitea(), free_port()
    url, admin = f"http://127.0.0.1:{port}", gitea.admin
    for name in ("approver", "viewer", "stranger"):
        gitea.user(name)
    admin.api("POST", "/orgs", {"username": "acme"})
    on_call = admin.api(
        "POST", "/orgs/acme/teams", {"name": "on-call", "permission": "read", "units": ["repo.code"]}
    )
    admin.api("PUT", f"/teams/{on_call['id']}/members/approver")
    application = {"name": "gee", "redirect_uris": [f"{url}/login/callback"], "confidential_client": True}
    client = admin.api("POST", "/user/applications/oauth2", application)
    settings = {
        "GEE_PUBLIC_URL": url,
        "GEE_OIDC_ISSUER": gitea.url,
        "GEE_OIDC_CLIENT_ID": client["client_id"],
        "GEE_OIDC_CLIENT_SECRET": client["client_secret"],
        "GEE_OIDC_VERIFIES_EMAIL": "true",
    }
    access = [
        {"role": "approver", "groups": ["acme:on-call"]},
        {"role": "viewer", "users": ["viewer@example.com"], "gees": {"gees": ["fixer"]}},
    ]
    project.apply(
        fleet(access=access, notify=[{"url": {"secret": "hook"}, "events": ["approval"]}]),
        worker(level="semi-autonomous", repos=[upstream.url]),
        talker("payroll"),
        objective(assign={"gees": ["fixer"]}),
    )
    model.script(say("Paid."))
    other = run(project, name="payroll")
    model.script(
        call("Edit", file_path="calc.py", old_string="a - b", new_string="a + b"), say("It adds now.")
    )

    with DaemonProcess(project, GEE_PUBLIC_URL=url), ServeProcess(project, port, **settings) as server:
        link = re.search(
            r"http\S+/approvals/\w+", eventually(lambda: webhook.posts, "the notice")[0]["text"]
        )[0]
        assert server.link is None

        viewer = new_page(browser, viewport=DESKTOP)
        viewer.goto(link)
        sign_in_at_gitea(viewer, "viewer")
        expect(viewer.locator("main")).to_contain_text("Only an approver of fixer can decide")
        assert viewer.get_by_role("button", name="Approve").count() == 0
        forced = viewer.request.post(f"{link}/approve", form={"csrf": viewer.input_value("[name=csrf]")})
        assert forced.status == 403 and "does not have the role approver" in forced.text()
        for path in ("/", "/gees", "/activations", "/structure", "/api/v1/status", "/api/v1/logs"):
            text = viewer.goto(url + path).text()
            assert "fixer" in text and "payroll" not in text
        assert viewer.goto(f"{url}/activations/{other['id']}").status == 404
        viewer.goto(f"{url}/activations/{status(project)['activation']}")
        viewer.evaluate(LISTEN)
        project.gee("pause", "payroll").expect()

        phone = new_page(browser, viewport=PHONE, is_mobile=True, has_touch=True)
        phone.goto(link)
        sign_in_at_gitea(phone, "approver")
        expect(phone.locator(".diff .added")).to_have_text("+    return a + b")
        assert phone.url == link and fits(phone)
        phone.get_by_role("button", name="Approve").tap()
        for page in (phone, viewer):  # Neither is loaded again.
            expect(page.locator(".timeline")).to_contain_text("It adds now.")
            expect(page.locator("h1")).to_contain_text("done")
            assert not page.complaints
        eventually(lambda: viewer.evaluate("heard.some(one => one.includes('It adds now.'))"), "the stream")
        assert not viewer.evaluate("heard.some(one => one.includes('payroll'))")

        stranger = new_page(browser)
        stranger.goto(url)
        sign_in_at_gitea(stranger, "stranger")
        expect(stranger.locator("main")).to_contain_text("has no role here")
        assert not stranger.complaints
        assert stranger.goto(f"{url}/login/callback?code=x&state=made-up").status == 401

    (edit,) = trail(project, "call")
    sub = admin.api("GET", "/users/approver")["id"]
    assert (edit["verdict"], edit["approver"]) == ("approved", f"approver@example.com (sub {sub})")
    assert "a + b" in next(project.home.glob(".reconciler/work/*/repos/*/calc.py")).read_text()


def test_an_operator_steers_with_the_keyboard_and_watches_it_run(project, model, served, browser):
    project.apply(talker(role="Counts"), talker("other"))
    hold = threading.Event()
    model.script(say("Counting.") + call("Remember", text="Twelve files"), say("Counted.").but(hold=hold))
    page = new_page(browser, viewport=DESKTOP, color_scheme="dark")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(served.console.sign_in_link)
    expect(page.locator("main")).to_contain_text("No daemon is running")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 23)"
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_focused()

    page.get_by_role("link", name="Gees").press("Enter")
    page.wait_for_url("**/gees")
    page.keyboard.type("/counts\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="fixer").press("Enter")
    page.get_by_label("What it should do").fill("Count\nthe files")
    page.get_by_role("button", name="Run with this task").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("No daemon is running, so it waits")

    with daemon_thread(project):
        page.get_by_role("link", name="Follow the activation").click()
        expect(page.locator(".timeline")).to_contain_text("Remember Twelve files allowed")
        page.get_by_role("button", name="Cancel the run").click()
        eventually(lambda: history(project)[0].status == "cancelled", "the cancel")
        hold.set()
    assert trail(project, "start")[0]["message"] == "Count\nthe files"

    page.get_by_role("button", name="Pause").click()
    expect(page.locator("h1")).to_contain_text("paused")
    page.get_by_role("link", name="Work", exact=True).click()
    page.get_by_role("link", name="Objectives", exact=True).click()
    page.get_by_text("New objective").click()
    page.get_by_label("Title").fill("Tidy up")
    page.get_by_label("Assign to").fill("fixr")
    page.get_by_role("button", name="Create").click()
    expect(page.locator("main")).to_contain_text("did you mean 'fixer'?")
    page.get_by_role("link", name="Go back").click()
    expect(page.get_by_label("Title")).to_have_value("Tidy up")
    page.get_by_label("Assign to").evaluate("input => { input.closest('details').open = true }")
    page.get_by_label("Assign to").fill("fixer, other")
    page.get_by_role("button", name="Create").click()
    expect(page.locator(".facts")).to_contain_text("for fixer, other")
    assert not page.complaints


def test_what_others_wrote_stays_text_and_fits_a_phone(project, model, served, browser):
    text = HOSTILE + "w" * 300
    gee = talker(level="semi-autonomous", role=text, description=text, guardrails={"never_do": [text]})
    project.apply(gee, team("red", gees=["fixer"], description=text), objective(title=text, description=text))
    project.gee("comms", "send", "fixer", text).expect()
    notes = call("Remember", text=text) + call(
        "UpdateObjective", objective="fix-it", note=text, status="blocked"
    )
    model.script(
        say(text) + notes + call(text[:60], command=text),
        say(text) + call("SendMessage", type="bulletin", text=text),
    )
    waiting = run(project, "-m", text)

    page = new_page(browser, viewport=PHONE)
    page.goto(served.console.sign_in_link)
    paths = [
        "/",
        "/gees",
        "/gees/fixer",
        *(f"/gees/fixer/{tab}" for tab in ("authority", "memories", "messages")),
    ]
    paths += ["/teams", "/teams/red", "/objectives", "/objectives/fix-it", f"/activations/{waiting['id']}"]
    for path in (*paths, "/approvals", f"/approvals/{waiting['approval']}"):
        page.goto(served.url + path)
        shown = page.inner_text("main")
        assert "<img src=x" in shown and "\u202e" not in shown and fits(page), path
        assert page.locator("main img, main script").count() == 0 and page.title() != "ran"

    page.goto(f"{served.url}/activations/{waiting['id']}")
    project.gee("deny", waiting["approval"], "--reason", text, "--no-resume").expect()
    model.script(say("Live " + text))
    run(project)
    expect(page.locator(".timeline")).to_contain_text("Live <img src=x")
    assert page.locator("main img, main script").count() == 0 and not page.complaints


def test_a_page_says_when_it_is_no_longer_up_to_date(project, browser):
    project.apply(*two_teams())
    page = new_page(browser)
    with serving(project) as served:
        page.goto(served.console.sign_in_link)
    expect(page.get_by_role("alert")).to_contain_text("The server is not answering")


def test_a_question_is_answered_from_the_notices_link(project, model, webhook, browser, monkeypatch):
    project.apply(
        fleet(notify=[{"url": {"secret": "hook"}, "events": ["approval"]}]), talker(may_ask=True), objective()
    )
    model.script(
        call("AskUserQuestion", question=f"Which? {HOSTILE}", options=["Keep 3.11", '"Move" <b>on</b>']),
        call("AskUserQuestion", question="When?"),
        say("It is settled."),
    )
    with ServeProcess(project) as server:
        monkeypatch.setenv("GEE_PUBLIC_URL", server.url)
        phone = new_page(browser, viewport=PHONE, is_mobile=True, has_touch=True)
        phone.goto(server.link)
        with daemon_thread(project):
            phone.goto(eventually(lambda: webhook.posts, "the notice")[0]["text"].split("\n")[1])
            expect(phone.locator("h1")).to_contain_text("has a question")
            assert fits(phone) and phone.get_by_role("button", name="Approve").count() == 0
            phone.get_by_role("button", name='"Move" <b>on</b>').tap()
            link = eventually(lambda: webhook.posts[1:], "the second notice")[0]["text"].split("\n")[1]
            phone.goto(link)
            phone.get_by_label("Your answer").fill("On Monday,\nearly")
            phone.get_by_role("button", name="Answer").tap()
            expect(phone.locator(".timeline")).to_contain_text("It is settled.")
        phone.goto(link)
        expect(phone.locator(".badge").first).to_have_text("answered")
        assert not phone.complaints
    answers = [result["content"].partition(" answered: ")[2] for result in model.requests[-1].results]
    assert answers == ['"Move" <b>on</b>', "On Monday,\nearly"]
