"""The pages of outcomes, rollouts, test reports, held memories, progress, history and structure."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from reconciler import api
from reconciler.operations.home import Home
from reconciler.operations.outcome_trends import period_starts
from reconciler.resolve.structure import EVERY_GEE, Edge, Structure
from reconciler.resources.kinds import Key
from reconciler.runtime.state import memories
from reconciler.server.structure import Alike, Card, board
from reconciler.text import dollars
from tests.server.conftest import ACCESS, two_teams
from tests.server.test_browser import HOSTILE, new_page
from tests.support.activations import fleet, run, talker
from tests.support.console import DESKTOP, PHONE, chromium
from tests.support.model import say
from tests.support.project import resource, team, tools
from tests.support.showcase import CART, live_through


def text_of(client, path):
    main = client.get(path).raise_for_status().text.partition("<main")[2]
    return " ".join(re.sub("<[^>]*>", " ", main).split())


def test_a_lead_goes_through_the_results_of_sixty_gees(project, model, served, upstream):
    upstream.commit({"cart.py": CART})
    things = live_through(project, model, upstream.url)
    with chromium() as browser:
        page = new_page(browser, viewport=DESKTOP)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(served.console.sign_in_link)
        for step in (outcomes_agree_and_lead_to_a_rating, a_rollout_is_decided_as_seen, the_rest_can_be_read):
            step(page, served.url, things)
        assert not page.complaints


def outcomes_agree_and_lead_to_a_rating(page, url, things):
    page.goto(f"{url}/outcomes?per=month")
    rows = {row.name: row for row in api.outcomes().rows}
    accepted, rejected = (
        sum(getattr(row, name) for row in rows.values()) for name in ("accepted", "rejected")
    )
    each = dollars(sum(row.cost_usd for row in rows.values()) / accepted)
    figures = page.locator("#trend .figures")
    expect(figures).to_contain_text(f"{accepted / (accepted + rejected):.0%}kept")
    expect(figures).to_contain_text(f"{each}for each kept result")
    pool = rows["updater"]
    cells = page.locator("#gees tr", has_text="updater").locator("td").all_inner_texts()
    assert cells[2:6] == [str(pool.accepted), str(pool.rejected), "0", dollars(pool.cost_usd)]

    page.locator("#gees").get_by_role("link", name="triager", exact=True).click()
    expect(figures).to_contain_text(f"likely {rows['triager'].low:.0%} to {rows['triager'].high:.0%}")
    page.goto(f"{url}/gees/triager/outcomes")
    chart = page.locator(".trend svg").first
    assert chart.locator("text").all_text_contents()[-2:] == ["v2", "v3"]
    assert chart.locator(".likely").count() == 12 and chart.locator("circle").count() >= 11

    newest = page.locator("#rejections li").first
    expect(newest).to_contain_text("That alert was closed a month ago.")
    newest.get_by_role("link").click()
    assert things["activations"][1] in page.url
    page.get_by_label("Why?").fill(HOSTILE)
    page.get_by_role("button", name="Rate it bad").click()
    expect(page.locator("#outcome blockquote")).to_contain_text("<img src=x")
    page.get_by_role("button", name="Rate it good").click()
    expect(page.locator("#outcome .badge")).to_have_text("accepted")
    assert api.outcomes("triager").rows[0].rejected == rows["triager"].rejected - 1


def a_rollout_is_decided_as_seen(page, url, things):
    page.goto(f"{url}/rollouts")
    page.get_by_role("link", name="triager").click()
    for side in api.rollout_status("triager")[0].sides:
        expect(page.locator(f"#version-{side.version}")).to_contain_text(f"Accepted{side.accepted}")
    page.route("**/rollouts/triager", lambda route: route.abort())  # So that the tab goes stale.
    api.rollout_undo("triager")
    page.get_by_role("button", name="Promote version 3").click()
    expect(page.locator("main")).to_contain_text("nothing was changed")
    assert api.rollout_status("triager")[0].state == "undone"
    page.unroute_all()
    page.goto(f"{url}/rollouts/triager")
    page.get_by_role("button", name="Promote version 3").click()
    expect(page.locator("#version-3")).to_contain_text("gets 100%")
    page.get_by_role("button", name="Undo version 3").click()
    expect(page.get_by_role("status")).to_contain_text("Version 2 gets all new work")


def the_rest_can_be_read(page, url, things):
    page.goto(f"{url}/tests")
    page.get_by_role("link", name="1 failed").click()
    expect(page.locator("#written")).to_contain_text("but it set no label")
    recorded, new = page.locator(".comparison").first.locator(".run").all()
    expect(recorded.locator("mark")).to_contain_text("label outage")
    expect(recorded).to_contain_text("It repeats alert 2.")
    expect(new).to_contain_text("It repeats alert 3.")
    assert recorded.bounding_box()["y"] == new.bounding_box()["y"] and not new.locator("mark").count()

    page.goto(f"{url}/approvals")
    expect(page.locator("#questions")).to_contain_text("Do refunds count against the week of the sale?")

    page.goto(f"{url}/objectives/python")
    expect(page.locator("#children")).to_contain_text("3 of 8 done")
    expect(page.locator("#children tbody tr").first).to_contain_text(re.compile("billing.*blocked", re.S))
    expect(page.locator("#children tr", has_text="checkout")).to_contain_text("merged")

    page.goto(f"{url}/structure")
    named = set(page.locator(".chips a").all_inner_texts())
    assert len(named) == 55 and {"updater ×3", "scout ×4", "payments-docs"} < named

    page.goto(f"{url}/memories")
    page.get_by_role("button", name="Keep").click()
    expect(page.locator("main")).to_contain_text("triager can now recall it")
    expect(page.locator("#list")).to_contain_text("No memory is held")


@pytest.mark.slow
def test_who_gave_a_gee_a_tool(project, served):
    def apply(*denied, name="fixer", level="supervised", **more):
        rule = resource("Guardrail", "rule", applies_to="all", **tools("exclude", *denied))
        project.apply(talker(name, level=level, **more), rule)

    apply("Remember", "SendMessage")
    apply("Remember", "SendMessage", role="Has another role")
    apply("SendMessage")
    apply("SendMessage", name="mender", metadata={"renamed_from": "fixer"})
    apply("Bash", name="mender")

    def said():
        return " ".join(page.locator("main").inner_text().split())

    def revisions(path):
        page.goto(served.url + path)
        return re.findall(r"Revision (\d)", said())

    with chromium() as browser:
        page = new_page(browser, viewport=PHONE)
        page.goto(served.console.sign_in_link)
        assert revisions("/gees/mender/history") == ["5", "3", "1"]
        page.get_by_label("Who gave it this tool?").fill("Remember")
        page.get_by_role("button", name="Show").click()
        page.wait_for_url("**/history?tool=Remember")
        assert re.findall(r"Revision (\d)", said()) == ["3", "1"]
        assert re.search(
            r"allowed Revision 3 fixer may use Remember.*? gee apply by \S+.*Guardrail/rule", said()
        )
        assert revisions("/gees/mender/history?tool=SendMessage") == ["5", "1"]
        assert revisions("/revisions?q=sendmessage")[0] == "5" and revisions("/revisions?q=nothing") == []
        page.goto(f"{served.url}/gees/mender/history?tool=Rember")
        assert "did you mean" in said()


def test_results_and_held_memories_keep_to_a_persons_gees(project, model, database_url, served):
    project.apply(*two_teams())
    model.script(then=say("Done."))
    ran = {name: run(project, name=name)["id"] for name in ("shown", "hidden")}
    with Home() as home, home.writer().database.write() as connection:
        for name in ran:
            uid, now = home.fleet().gee(name).uid, datetime.now(UTC)
            memories.add(connection, memories.MemoryRow(uid, now, "note", f"Held by {name}.", held=True))
    for name, activation in ran.items():
        api.rate(activation, "bad", note=f"Of {name}.")
    viewer, auditor, operator = (served.signed_in(name, name) for name in ("viewer", "auditor", "ops"))
    for path in ("/outcomes", "/outcomes?team=both"):
        assert (
            "1 rejected" in (seen := text_of(viewer, path)) and "Of shown." in seen and "hidden" not in seen
        )
        assert "2 rejected" in text_of(auditor, path)
    assert "1 rejected" in text_of(auditor, "/outcomes?team=red")
    assert "Held by shown." in (seen := text_of(viewer, "/memories")) and not re.search("hidden|Forget", seen)
    assert "Rate it" not in text_of(viewer, f"/activations/{ran['shown']}")

    def rate(name, seen):
        return operator.post(
            f"/activations/{ran[name]}/rate", data={"rating": "good", "seen": seen}
        ).status_code

    def shown_rating():
        return re.search(r'name="seen" value="(.*?)"', operator.get(f"/activations/{ran['shown']}").text)[1]

    before_the_note = shown_rating()
    api.rate(ran["shown"], "bad", note="It missed the point.")
    assert rate("shown", before_the_note) == 409
    assert [rate("hidden", "none"), rate("shown", "none"), rate("shown", shown_rating())] == [404, 409, 303]
    assert operator.post("/rollouts/shown/undo").status_code == 400, "a form must name its version"


def test_one_replica_shows_only_its_own_outcomes_to_someone_who_sees_no_other(
    project, model, database_url, served
):
    project.apply(fleet(access=ACCESS), talker(replicas=2), team("red", gees=["fixer-1"]))
    model.script(then=say("Done."))
    for name in ("fixer-1", "fixer-2"):
        api.rate(run(project, "-m", "Go", name=name)["id"], "bad")
    for person, rejected in (("viewer", "1 rejected"), ("auditor", "2 rejected")):
        assert rejected in text_of(served.signed_in(person), "/gees/fixer-1/outcomes")


@pytest.mark.parametrize(
    ("per", "last_two"),
    [
        ("day", ["03-29 22", "03-30 22"]),
        ("week", ["03-22 23", "03-29 22"]),
        ("month", ["01-31 23", "02-28 23"]),
    ],
)
def test_periods_begin_at_local_midnight_across_a_change_of_clocks(per, last_two):
    starts = period_starts(datetime(2026, 3, 30, 22, 30, tzinfo=UTC), per, "Europe/Berlin")
    assert [f"{start:%m-%d %H}" for start in starts[-2:]] == last_two and starts == sorted(set(starts))


def test_the_structure_has_each_relation_and_can_be_searched():
    pairs = (
        *("Endeavor/launch Team/red", "Guardrail/freeze Endeavor/launch", "Guardrail/base Gee/*"),
        *("Team/red Gee/a", "Team/red Gee/pool-1", "Team/red Gee/pool-2", "Team/blue Gee/a"),
        *("Trigger/alerts Gee/loner", "Guardrail/own Gee/loner"),
    )
    edges = frozenset(Edge(*map(Key.parse, pair.split())) for pair in pairs)
    nodes = {key: key.name.partition("-")[0] for edge in edges for key in edge} | {
        Key("Trigger", "idle"): "idle"
    }
    graph = Structure(nodes, edges)
    assert EVERY_GEE in nodes
    drawn = board(graph)
    red = [Alike([("pool", 2)], [], [], [], []), Alike([("a", 0)], [], [], [], ["blue"])]
    assert drawn.cards.items == [
        Card("red", 3, ["launch"], ["freeze"], red),
        Card("blue", 1, [], [], [Alike([("a", 0)], [], [], [], ["red"])]),
        Card("", 1, [], [], [Alike([("loner", 0)], ["own"], ["alerts"], [], [])]),
    ]
    assert (drawn.bind_all, drawn.unused) == (["base"], ["Trigger/idle"])
    found = {
        text: [card.size for card in board(graph, text).cards.items]
        for text in ("POOL", "alert", "base", "x")
    }
    assert found == {"POOL": [2], "alert": [1], "base": [3, 1, 1], "x": []}
