"""The console's forms, which become pull requests on a real Gitea."""

import html
import re

import pytest

from tests.server.conftest import ACCESS
from tests.support.activations import fleet, objective, talker
from tests.support.console import PHONE, chromium, serving
from tests.support.project import gee, limits, resource, team


@pytest.fixture
def console(project, followed):
    project.write("manifests/shared.md", "Be kind.\n")
    shared = {"file": "shared.md"}
    followed.publish(
        fleet(access=ACCESS),
        team("red", gees=["shown", "crowd-1"]),
        gee("crowd", replicas=2),
        resource("GeeTemplate", "hidden-base", mission="Not for red."),
        team("hidden-team"),
        talker(
            "shown", level="supervised", mission="Count.\nReport.", instructions=shared, role="A\u200b role"
        ),
        talker("hidden", instructions=shared, extends=["hidden-base"]),
        objective("mine", title="Mine", assign={"gees": ["shown"]}),
    )
    with serving(project) as served:
        yield served


def propose(client, path, answers):
    preview = client.post(path, data=answers).raise_for_status().text
    confirmed = re.search(r'name="confirmed" value="(\w+)"', preview)[1]
    assert "Proposed in" in client.post(path, data=answers | {"confirmed": confirmed}).text
    return html.unescape(preview)


def test_in_a_browser_an_operator_sees_the_authority_diff_and_opens_a_pull_request(
    project, followed, console
):
    cookies = console.signed_in("kim", "ops").cookies
    with chromium() as browser:
        context = browser.new_context(viewport=PHONE)
        context.add_cookies(
            [{"name": name, "value": value, "url": console.url} for name, value in cookies.items()]
        )
        page = context.new_page()
        page.goto(f"{console.url}/gees/shown")
        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Level").select_option("autonomous")
        page.get_by_label("Dollars in a day").fill("lots")
        page.get_by_role("button", name="Review the change").click()
        assert "must be a finite number" in page.get_by_role("alert").inner_text()
        page.get_by_label("Dollars in a day").fill("30")
        page.get_by_role("button", name="Review the change").click()
        assert "+ level supervised -> autonomous" in page.inner_text("main") and not followed.repo.pulls()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.get_by_role("button", name="Open the pull request").click()
        assert followed.only_pull()["html_url"] in page.get_by_role("status").inner_text()
    assert "`kim` proposed this" in followed.only_pull()["body"]
    followed.repo.merge(followed.only_pull()["number"])
    (change,) = followed.sync("-o", "json").json["changes"]
    assert {one["path"].rpartition("/")[2] for one in change["fields"]} == {"level", "max_cost_usd_per_day"}


def test_every_field_a_new_gee_and_objectives(project, followed, console):
    owner, operator = console.with_token(), console.signed_in("kim", "ops")
    answers = {
        "model": "opus",
        "teams": "hidden-team",
        "mission": "Count.\r\nDo not report: #1",
        "instructions": "Be firm.",
        "autonomous.heartbeat_cron": "*/5 * * * *",
        "guardrails.permissions.tools.mode": "only",
        "guardrails.permissions.tools.items": "Read, Grep",
    }
    steps = [
        (operator, "/new/gee", {"name": "newcomer", "teams": "red", "role": "Helper"}),
        (operator, "/new/objective", {"name": "sweep", "title": "Sweep", "assign.gees": "newcomer"}),
        (operator, "/objectives/mine/edit", {"closed": "done"}),
        (owner, "/gees/shown/edit", answers),
    ]
    for client, path, typed in steps:
        preview = propose(client, path, typed)
        assert ("hidden" in preview.replace('type="hidden"', "").replace('"alert" hidden', "")) == (
            client is owner
        )
        followed.merge_and_sync()
    assert "also reaches" not in preview and followed.repo.read("manifests/shared.md") == "Be kind.\n"
    assert (project.home / "modes/shown/instructions.md").read_text() == "Be firm.\n"
    shown, newcomer = (project.gee("explain", name, "-o", "json").json for name in ("shown", "newcomer"))
    assert (shown["model"], shown["teams"], shown["objectives"]) == ("opus", ["hidden-team"], [])
    assert (
        shown["permissions"]["tools"]["items"] == ["Grep", "Read"]
        and shown["autonomous"]["heartbeat_cron"] == "*/5 * * * *"
    )
    assert (project.home / "modes/shown/mission.md").read_text() == "Count.\nDo not report: #1\n"
    assert (newcomer["teams"], newcomer["objectives"]) == (["red"], ["sweep"])


def test_an_operator_proposes_nothing_beyond_their_gees(followed, console):
    operator = console.signed_in("kim", "ops")
    for path, answers, code in [
        ("/gees/shown/edit", {"extends": "hidden-base"}, 404),
        ("/gees/shown/edit", {"role": "Other", "seen": "[]"}, 400),
        ("/gees/crowd-1/edit", {"role": "Other"}, 403),
        ("/gees/shown/edit", {"teams": "red hidden-tean"}, 404),
        ("/gees/shown/edit", {}, 400),
        ("/new/gee", {"name": "stray"}, 403),
        ("/new/gee", {"name": "../x", "teams": "red"}, 400),
        ("/new/gee", {"name": "shown", "teams": "red"}, 409),
        ("/objectives/mine/edit", {"assign.gees": "shown hidden"}, 404),
    ]:
        response = operator.post(path, data=answers)
        assert response.status_code == code and "hidden-team" not in response.text, (path, answers)
    stale = operator.post("/gees/shown/edit", data={"model": "opus", "confirmed": "of another edit"})
    assert "has moved since you looked" in stale.text and not followed.repo.pulls()


def test_an_operator_is_shown_fields_and_no_line_of_a_file(console):
    for client, sees_files in ((console.signed_in("kim", "ops"), False), (console.with_token(), True)):
        preview = client.post("/gees/shown/edit", data={"model": "opus"}).raise_for_status().text
        assert "opus" in preview and ("@@ -" in preview) == sees_files


def test_a_form_says_where_it_does_less_than_it_seems_to(project, followed):
    followed.publish(
        fleet(),
        team("red", gees=["ann"], guardrails=limits(max_cost_usd_per_day=3)),
        gee("ann"),
        resource("GeeTemplate", "base", autonomous={"heartbeat_interval_seconds": 600}),
        gee("cy", extends=["base"], autonomous={"heartbeat_cron": "0 8 * * *"}),
    )
    with serving(project) as console:
        client = console.with_token()
        assert re.findall("In force[^<]*", client.get("/gees/ann/edit").text) == [
            "In force: 3, set by Team/red."
        ]
        said = client.post("/gees/ann/edit", data={"guardrails.resource_limits.max_cost_usd_per_day": "10"})
        assert "Dollars in a day will be 3, since Team/red allows no more" in said.text
        said = client.post("/gees/ann/edit", data={"guardrails.resource_limits.max_cost_usd_per_day": "2"})
        assert "allows no more" not in said.text and "goes from $3 to $2" in said.text
        said = client.post("/gees/cy/edit", data={"autonomous.heartbeat_cron": ""})
        assert "will be 600, from the template base" in said.text
        both = {"autonomous.heartbeat_cron": "0 8 * * *", "autonomous.heartbeat_interval_seconds": "60"}
        said = client.post("/new/gee", data={"name": "bob", **both})
        assert "the seconds between wakes do nothing" in said.text
        assert "its level is none, so no daemon starts it" in said.text


def test_a_form_that_could_open_no_pull_request_says_so_before_it_is_filled_in(project):
    project.apply(gee("ann"))
    with serving(project) as console:
        assert "gee sync URL --once" in console.with_token().get("/gees/ann/edit").raise_for_status().text


def test_what_is_made_for_an_owning_team_goes_in_its_folder_and_keeps_its_bounds(project, followed):
    project.declare(resource("GeeTemplate", "reddish"), path="manifests/red/gees/reddish.yaml")
    project.declare(gee("clerk"), path="manifests/red/gees/clerk.yaml")
    followed.publish(
        fleet(access=ACCESS), team("red", owns="red", max_gees=2, shared_max_cost_usd_per_day=9), team("blue")
    )
    with serving(project) as console:
        owner = console.with_token()
        for path, answers, file in [
            ("/new/gee", {"name": "packer", "teams": "red"}, "red/gees/packer.yaml"),
            ("/new/gee", {"name": "loner"}, "loner.yaml"),
            (
                "/new/objective",
                {"name": "pack", "title": "Pack", "assign.gees": "packer"},
                "red/gees/pack.yaml",
            ),
        ]:
            propose(owner, path, answers)
            followed.merge_and_sync()
            assert answers["name"] in followed.repo.read(f"manifests/{file}")
        for path, answers, says in [
            ("/new/gee", {"name": "third", "teams": "red"}, "of Team/red, at manifests/fleet.yaml:"),
            ("/new/gee", {"name": "third", "extends": "reddish"}, "of Team/red, at manifests/fleet.yaml:"),
            ("/gees/clerk/edit", {"teams": "red blue"}, "joins Team/blue by itself"),
            ("/gees/clerk/edit", {"teams": ""}, "cannot leave Team/red"),
            ("/objectives/pack/edit", {"assign.gees": "loner"}, "names Gee/loner"),
        ]:
            assert says in html.unescape(owner.post(path, data=answers).text)
