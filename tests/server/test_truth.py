"""The console says only what is true now, and a stale or repeated action does no harm. In real Chromium."""

import re
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from reconciler.actor import Actor, Claims
from reconciler.operations.access import scope_of
from reconciler.operations.approvals import count_pending
from reconciler.operations.home import Home
from reconciler.runtime.state import events
from reconciler.runtime.state.payloads import Warned
from tests.server.conftest import two_teams
from tests.server.test_browser import fits, new_page
from tests.server.test_identity_providers import variables
from tests.support.activations import fleet, objective, run, talker, trail
from tests.support.console import DESKTOP, PHONE, chromium, free_port, serving
from tests.support.daemons import daemon_thread, history, states, status
from tests.support.gitea import eventually
from tests.support.identity_providers import GROUP, Okta
from tests.support.model import call, error, say
from tests.support.project import limits, resource, team, tools

NOTE = call("Remember", text="A fact")
DEAR = say("Spent.").but(output_tokens=4000)


@pytest.fixture(autouse=True)
def no_missing_sandbox(monkeypatch):
    """Or each Gee would have that as a problem. No script here calls a file or shell tool."""
    monkeypatch.setenv("GEE_ALLOW_UNCONFINED", "1")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, served):
    """Opens a page as the owner or, with a name, as that person."""
    opened = []

    def visit(path="/", name=None, *groups, viewport=DESKTOP):
        page = new_page(browser, viewport=viewport, base_url=served.url)
        page.set_default_timeout(30_000)
        page.on("dialog", lambda dialog: dialog.accept())
        actor = Actor(name, claims=Claims(name, "", frozenset(groups))) if name else Actor.local()
        cookie = {"name": served.console.settings.cookie("session"), "url": served.url}
        page.context.add_cookies([cookie | {"value": served.console.sessions.begin(actor)}])
        page.goto(path)
        opened.append(page)
        return page

    yield visit
    for page in opened:
        page.context.close()
    assert not [complaint for page in opened for complaint in page.complaints]


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def entry(page, kind):
    return page.locator(f".need[data-kind={kind}]")


def said(page):
    return page.get_by_role("status")


def refreshed(page):
    """As it does by itself every few seconds."""
    page.evaluate("refresh()")
    return page.locator("main")


@contextmanager
def frozen(page):
    """As a tab that has been out of sight, or off the network."""

    def refuse(route):
        return route.abort() if "x-refresh" in route.request.headers else route.continue_()

    page.route("**/*", refuse)
    yield
    page.unroute("**/*", refuse)


def test_stopped_and_expired_work_is_listed_with_a_button_that_works(project, model, clock, visit):
    limited = talker(autonomous={"max_actions_per_activation": 1})
    asker, goal = talker("asker", level="supervised"), objective(assign={"gees": ["fixer"]})
    project.apply(limited, asker, goal)
    model.script(NOTE, NOTE)
    assert run(project, code=2)["status"] == "stopped"
    model.script(NOTE)
    run(project, name="asker")
    clock.advance(days=4)

    page = visit(viewport=PHONE)
    expect(entry(page, "stopped")).to_contain_text(
        re.compile("max_actions.*not finished fix-it.*raise that", re.S)
    )
    expect(entry(page, "expired")).to_contain_text("expired, so its work was not done")
    assert fits(page) and not re.search("Nothing needs|gee (resume|run)", page.inner_text("main"))

    project.apply(talker(), asker, goal)
    press(entry(page, "stopped"), "Resume")
    expect(said(page)).to_contain_text("Resumed fixer. No daemon is running, so it waits")
    press(entry(page, "expired"), "Run now")
    expect(said(page)).to_contain_text("Asked for a run of asker")
    expect(page.locator(".need")).to_have_count(1)
    assert states(project) == {"asker": "due", "fixer": "due"}


def test_entries_clear_with_their_cause_and_can_be_acknowledged(project, model, visit):
    others = talker("broken"), talker("flaky")
    project.apply(talker(replicas=8, guardrails=limits(max_cost_usd_per_day=0.0001)), *others)
    for number in range(1, 9):
        run(project, name=f"fixer-{number}", code=2)
    for name in ("broken", "flaky"):
        model.script(error(400))
        run(project, name=name, code=2)
    page, colleague = visit(), visit()
    expect(entry(page, "limited")).to_have_count(5)
    expect(page.get_by_role("link", name="All 8")).to_be_visible()

    project.apply(talker(replicas=8, guardrails=limits(max_cost_usd_per_day=5)), *others)
    project.gee("pause", "broken").expect()
    expect(refreshed(page).locator(".need")).to_have_count(2)
    assert "limited" not in page.inner_text("#needs") and not status(project, "fixer-1")["problems"]
    assert "0 Gees" in page.request.get("/gees?state=limited").text()

    refreshed(colleague)
    with frozen(colleague):
        press(entry(page, "failed"), "Acknowledge")
        expect(entry(page, "failed")).to_have_count(0)
        press(entry(colleague, "failed"), "Acknowledge")
    expect(colleague.get_by_role("link", name="2 acknowledged")).to_be_visible()
    assert len(trail(project, "acknowledgement")) == 1
    model.script(error(400))
    run(project, name="flaky", code=2)
    expect(refreshed(page).locator("[data-kind=failed]")).to_contain_text("flaky")


def test_a_pause_shows_everywhere_and_ends_alone(project, model, visit):
    gees = (
        talker(level="supervised"),
        talker("resting"),
        talker("spender", guardrails=limits(max_cost_usd_per_day=0.0001)),
    )
    project.apply(*gees, talker("other"), objective(assign={"gees": ["spender"]}))
    run(project, name="spender", code=2)
    model.script(NOTE)
    waiting = run(project)
    project.gee("pause", "resting").expect()
    page, elsewhere = visit(), visit("/revisions")
    press(page, "Pause all")
    expect(entry(page, "paused")).to_be_visible()
    expect(refreshed(elsewhere)).to_contain_text("The whole fleet is paused")
    paths = ["/gees", "/gees/other/identity", "/activations", "/objectives", "/spend", "/teams", "/nowhere"]
    assert all("</a> is paused</b>" in page.request.get(path).text() for path in paths)

    page.goto(f"/approvals/{waiting['approval']}")
    press(page, "Approve")
    expect(said(page)).to_contain_text("Approved. fixer is paused, so nothing happens until it is resumed.")
    page.goto("/gees/other/messages")
    page.get_by_label("Message to other").fill("Hello")
    press(page, "Send")
    expect(said(page)).to_contain_text("Sent. other is paused, so nothing happens until it is resumed.")

    page.goto("/")
    with frozen(page):
        project.gee("resume", "--all").expect()
        project.gee("pause", "--all").expect()
        press(page, "Resume all")
    expect(page.locator("#refusal")).to_contain_text("pause has changed since that page was shown")
    page.goto("/")
    press(page, "Resume all")
    expect(said(page)).to_contain_text("Resumed the fleet. Still paused, by another pause: resting.")
    assert states(project) == {"fixer": "due", "other": "due", "resting": "paused", "spender": "limited"}
    expect(page.locator("#standing .banner")).to_have_count(0)


def test_reserved_money_is_shown_apart(project, model, visit):
    project.apply(talker())
    hold = threading.Event()
    model.script(NOTE.but(input_tokens=0, output_tokens=1000), say("Done.").but(hold=hold))
    page = visit("/gees/fixer")
    with daemon_thread(project):
        try:
            press(page, "Run now")
            expect(said(page)).to_contain_text(re.compile("as soon as there is room|fixer is running"))
            eventually(lambda: len(model.requests) == 2, "the second call")
            spent = sum(reply["cost_usd"] for reply in trail(project, "model"))
            (running,) = project.gee("activations", "-o", "json").json
            assert running["cost_usd"] == status(project)["spent_today_usd"] == pytest.approx(spent) and spent
            assert running["reserved_usd"] == status(project)["reserved_usd"] > running["cost_usd"]
            for path, place in {
                f"/activations/{running['id']}": ".facts",
                "/": ".figures",
                "/gees": "td.number",
                "/gees/fixer": ".budgets li >> nth=0",
                "/spend": "#month h2",
            }.items():
                page.goto(path)
                amounts = re.findall(r"\$([\d.]+)( reserved)?", page.locator(place).inner_text())
                assert float(amounts[0][0]) == pytest.approx(running["cost_usd"], abs=0.005), path
                assert amounts[-1][1] and float(amounts[-1][0]) == pytest.approx(
                    running["reserved_usd"], abs=0.005
                )
        finally:
            hold.set()
    expect(refreshed(page).locator(".reserved")).to_have_count(0)


def test_a_stale_page_and_a_second_person_change_nothing(project, model, visit):
    project.apply(talker(level="supervised"), objective())
    model.script(NOTE, NOTE)
    first = run(project)
    pages = visit("/gees/fixer"), visit(f"/activations/{first['id']}")
    with frozen(pages[0]), frozen(pages[1]):
        project.gee("cancel", "fixer").expect()
        newer = run(project)
        for page in pages:
            press(page, "Cancel the run")
            expect(page.locator("#refusal")).to_contain_text("nothing was cancelled")
    assert "no such activation" in project.gee("cancel", "fixer", "--activation", first["id"]).expect().out
    assert [activation.status for activation in history(project)] == ["cancelled", "waiting"]

    for path, first_button, second_button, refusal in (
        (f"/approvals/{newer['approval']}", "Deny", "Approve", "denied"),
        ("/objectives/fix-it", "Set the status", "Set the status", "has become done"),
    ):
        for page in pages:
            page.goto(path)
        with frozen(pages[1]):
            if "objectives" in path:
                pages[0].get_by_label("Status").select_option("done")
            press(pages[0], first_button)
            expect(said(pages[0])).to_be_visible()
            press(pages[1], second_button)
        expect(pages[1].locator("#refusal")).to_contain_text(refusal)
        assert "gee " not in pages[1].inner_text("#refusal")
    assert project.gee("objective", "list", "-o", "json").json[0]["status"] == "done"


def test_a_double_click_on_a_slow_network_acts_once(project, visit):
    project.apply(talker())
    page, sent = visit("/objectives"), []

    def slowly(route):
        """The first arrives, but its answer has not come when the person clicks again."""
        if route.request.method != "POST":
            return route.continue_()
        sent.append(route.request.post_data)
        return route.continue_() if len(sent) > 1 else route.fetch(max_redirects=0)

    def fill():
        page.get_by_text("New objective").click()
        page.get_by_label("Title").fill("Tidy up")
        page.get_by_label("Assign to").fill("fixer")

    def names():
        return [made["id"] for made in project.gee("objective", "list", "-o", "json").json]

    fill()
    page.route("**/objectives", slowly)
    page.get_by_role("button", name="Create").evaluate(
        "b => { b.click(); setTimeout(() => b.click(), 1500) }"
    )
    expect(said(page)).to_contain_text("The objective is made. No daemon is running")
    assert len(sent) == 2 and names() == ["tidy-up"]

    page.unroute("**/objectives")
    page.goto("/objectives")
    fill()
    at_once = """button => Promise.all([1, 2, 3].map(async () =>
        (await fetch("", {method: "POST", body: new URLSearchParams(new FormData(button.form))})).url))"""
    assert len(set(page.get_by_role("button", name="Create").evaluate(at_once))) == 1
    assert names() == ["tidy-up", "tidy-up-2"], "the same words on a new page are a new wish"


def test_a_page_is_live_or_says_that_it_is_not(project, model, visit):
    project.apply(talker(level="supervised"), objective())
    model.script(NOTE)
    waiting = run(project)
    page = visit(f"/approvals/{waiting['approval']}")
    typing = visit(f"/approvals/{waiting['approval']}")
    typing.get_by_label("Why you deny it").fill("Not tod")
    assert refreshed(typing).get_by_label("Why you deny it").input_value() == "Not tod"
    expect(typing.get_by_role("alert")).to_be_hidden()
    project.gee("approve", waiting["approval"], "--no-resume").expect()
    expect(page.locator(".facts")).to_contain_text("decided by")  # By its own timer.
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    expect(refreshed(typing).get_by_role("alert")).to_contain_text("in which you have typed")

    page.goto("/objectives/fix-it")
    page.keyboard.press("Tab")
    link = page.locator("#heading").get_by_role("link", name="fixer")
    link.focus()
    project.gee("objective", "update", "fix-it", "--status", "done").expect()
    expect(refreshed(page).locator(".facts .badge")).to_have_text("done")
    expect(link).to_be_focused()

    with Home() as home, home.writer().database.write() as connection:
        source = history(project)[0].source
        for number in range(400):
            events.record(connection, source, home.writer().clock.now(), Warned(), f"step {number}")
    page.goto(f"/activations/{waiting['id']}")
    expect(page.locator("#heading")).to_contain_text("These are not its latest steps")
    page.get_by_role("link", name="Follow it live").click()
    expect(page.locator(".timeline")).to_contain_text("step 399")
    project.gee("cancel", "fixer").expect()
    expect(page.locator(".timeline")).to_contain_text("cancelled by")

    page.goto("/revisions")
    project.apply(talker(role="Changed"), objective())
    expect(refreshed(page).get_by_role("alert")).to_contain_text("The fleet has changed")
    page.route("**/frame", lambda route: None)
    expect(refreshed(page).get_by_role("alert")).to_contain_text("The network or the server is slow")


def test_the_authority_page_agrees_with_can_i(project, visit):
    project.apply(
        talker(guardrails=tools("exclude", "Bash")),
        team("red", gees=["fixer"], guardrails=tools("exclude", "Write")),
        resource("Endeavor", "launch", teams=["red"], guardrails=tools("exclude", "Git")),
    )
    rows = visit("/gees/fixer/authority").locator("#tools dl > div").all_inner_texts()
    shown = {tool: row.split("\n", 1)[1] for row in rows for tool in row.split("\n")[0].split(", ")}
    for tool in ("Read", "Bash", "Write", "Git", "OpenPullRequest", "Comment"):
        answer = project.gee("can-i", "fixer", tool, "-o", "json").json
        assert shown[tool].startswith("yes" if answer["allowed"] else "no"), tool
        deniers = [] if answer["allowed"] else [source["resource"] for source in answer["sources"]]
        assert re.findall(r"denied by (\S+)", shown[tool]) == deniers, tool
    assert "pr_workflow is off" in shown["OpenPullRequest"] and "Team/red" in shown["Write"]


def test_each_figure_leads_to_its_cause(project, model, visit):
    project.apply(
        talker(guardrails=tools("exclude", "Remember")),
        talker("quiet"),
        talker("spender", guardrails=limits(max_cost_usd_per_day=0)),
        objective(assign={"gees": ["fixer"]}),
    )
    finish = call("UpdateObjective", objective="fix-it", status="done")
    model.script(NOTE + NOTE + NOTE, finish, say("The sum is 42."), say("Nothing."))
    ran = run(project)
    run(project, name="quiet")
    run(project, name="spender", code=2)
    page = visit()
    page.locator(".figures").get_by_role("link", name="3 denied").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="3 denied").click()
    expect(page.locator("#denied li")).to_have_count(3)
    expect(page.locator("#denied")).to_contain_text("its guardrails deny Remember")

    page.goto("/gees/spender")
    expect(page.locator(".budgets")).to_contain_text(
        "raise max_cost_usd_per_day in the manifest of Gee/spender"
    )
    expect(entry(page, "limited").get_by_role("link", name="Change its limits")).to_be_visible()
    page.goto("/objectives/fix-it")
    expect(page.locator("#result")).to_contain_text("The sum is 42.")
    page.get_by_role("link", name="See the activation").click()
    expect(page).to_have_url(re.compile(ran["id"]))


def test_spend_says_who_spent_what_and_only_to_those_who_may_know(project, model, clock, visit):
    project.apply(*two_teams())
    for name in ("shown", "hidden", "hidden"):
        model.script(DEAR.but(input_tokens=0))
        each = run(project, name=name)["cost_usd"]
        clock.advance(days=1)

    def table(page):
        cells = (row.split("\t") for row in page.locator("#month tbody tr").all_inner_texts())
        return {name: round(float(usd.strip("$")) / each) for name, usd, _ in cells}

    page = visit("/spend")
    assert table(page) == {"hidden": 2, "shown": 1} and "add up to more" not in page.inner_text("#month")
    assert float(page.inner_text("#month h2 span").strip("$")) == pytest.approx(3 * each, abs=0.005)
    page.get_by_role("link", name="By team").click()
    expect(page.locator("#month")).to_contain_text("so the rows add up to more than was spent")
    assert table(page) == {"both": 3, "hidden-team": 2, "red": 1}
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert download.value.suggested_filename == "usage-by-gee-from-2026-03-01.csv"

    lead = visit("/spend", "viewer")
    assert table(lead) == {"shown": 1}
    for path in ("/", "/spend", "/gees/shown"):
        assert (
            "The fleet" in page.request.get(path).text() and "The fleet" not in lead.request.get(path).text()
        )
    pools = lead.request.get("/api/v1/usage?month=").json()
    assert [pool["name"] for pool in pools["pools"] + pools["monthly_pools"]] == ["Team/red"]
    wider = [
        talker("hidden", role="hidden role") if doc["metadata"]["name"] == "hidden" else doc
        for doc in two_teams()
    ]
    project.apply(*wider)
    lead.goto("/revisions")
    expect(lead.locator("main li").first).to_contain_text("None of your Gees gained authority")


def test_each_sign_in_lands_where_it_was_going_and_a_session_can_be_ended(project, browser):
    access = [{"role": "viewer", "groups": [GROUP]}, {"role": "operator", "users": ["admin"]}]
    project.apply(fleet(access=access), talker())
    port = free_port()
    address = {"GEE_PUBLIC_URL": f"http://127.0.0.1:{port}"}
    with Okta() as provider, serving(project, port, **variables(provider) | address) as served:
        first = new_page(browser, base_url=served.url)
        context, tabs = first.context, {"/approvals": first, "/gees?q=fix": first.context.new_page()}
        # Both have gone to the provider before either comes back.
        begun = {path: context.request.get("/login", params={"next": path}, max_redirects=0) for path in tabs}
        for path, tab in tabs.items():
            tab.goto(begun[path].headers["location"])
            assert tab.url == served.url + path

        admin = served.signed_in("admin")
        assert "kim@example.com" in admin.get("/sessions").text
        assert "admin" not in first.request.get("/sessions").text()
        press(first, "Sign out")
        first.get_by_role("link", name="Sign in").click()
        expect(first).to_have_url(f"{served.url}/approvals")

        owner = new_page(browser, base_url=served.url)
        owner.on("dialog", lambda dialog: dialog.accept())
        owner.context.add_cookies(
            [{"name": name, "value": value, "url": served.url} for name, value in admin.cookies.items()]
        )
        owner.goto("/sessions")
        press(owner.locator("li", has_text="kim@example.com"), "End sessions")
        expect(said(owner)).to_contain_text("Ended 1 session")
        assert first.request.get("/api/v1/status").status == 401
        context.close()
        owner.context.close()


def test_a_mistake_gets_a_page_that_says_what_to_do(project, model, visit):
    page = visit()
    expect(page.locator("h1")).to_have_text("Nothing has been applied yet")
    expect(page.locator("main")).to_contain_text("ask whoever looks after the host to run gee apply")
    project.apply(talker(), resource("Team", "red", gees=["fixer"]))
    model.script(say("Done."))
    run(project)
    for path, words in {
        "/gees?p=two": "'two' is not a whole number in range for p",
        "/revisions/latest": "'latest' is not a whole number",
        "/activations?since=lately": "since cannot read 'lately'",
        "/spend/download?month=March": "write a month such as 2026-03",
        "/activations/nothing": "the Activations page lists those that are kept",
        "/activations?gee=zzz": "No activation matches",
    }.items():
        page.goto(path)
        assert words in (shown := page.inner_text("main")) and not re.search(r"--|Input should|\{", shown), (
            path
        )
    page.goto("/activations?gee=IX")
    expect(page.locator("tbody tr")).to_contain_text("fixer")


def test_a_list_on_a_phone_shows_reasons_and_times(project, model, visit):
    project.apply(talker())
    model.script(error(400))
    reason = run(project, code=2)["reason"]
    page = visit("/activations", viewport=PHONE)
    row = page.locator("tbody tr")
    for part in (row.locator("small", has_text=reason[:30]), row.locator("time")):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_removed_gee_needs_no_one_and_a_renamed_one_says_so(project, model, served, visit):
    project.apply(talker(level="supervised"), talker("other"))
    model.script(NOTE)
    waiting = run(project)
    stale = visit(f"/approvals/{waiting['approval']}")
    with frozen(stale):
        project.apply(talker("renamed", metadata={"renamed_from": "other"}), flags=["--prune"])
        overview = visit()
        expect(entry(overview, "approval")).to_have_count(0)
        assert count_pending(scope_of(served.console.home, Actor.local())) == 0
        assert project.gee("approvals", "-o", "json").json == []
        activation = visit(f"/activations/{waiting['id']}").locator("main")
        expect(activation).to_contain_text("the Gee was removed")
        expect(activation.get_by_role("button", name="Cancel the run")).to_have_count(0)
        press(stale, "Approve")
    expect(said(stale)).to_contain_text("fixer was removed, so nothing will run")
    assert "it was renamed to renamed" in project.gee("status", "other").expect(2).err
