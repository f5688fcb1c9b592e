"""The forms as people use them: in Chromium, two at once, in a stale tab, and with a double click."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.server.conftest import ACCESS
from tests.support.activations import fleet, run
from tests.support.console import DESKTOP, chromium, serving
from tests.support.gitea import shared_gitea
from tests.support.model import say
from tests.support.project import gee, limits, resource, team, tools
from tests.support.pulls import commit, propose


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def console(project, followed):
    with serving(project) as served:
        yield served


@pytest.fixture
def visit(browser, console):
    contexts = []

    def visit(path, person="kim"):
        contexts.append(browser.new_context(viewport=DESKTOP))
        cookies = console.signed_in(person, "ops").cookies.items()
        contexts[-1].add_cookies(
            [{"name": name, "value": value, "url": console.url} for name, value in cookies]
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.goto(console.url + path)
        return page

    yield visit
    for context in contexts:
        context.close()


def field(page, name):
    return page.locator(f'[name="{name}"]')


def review(page, answers):
    """Returns what the next page says."""
    for name, text in answers.items():
        control = field(page, name)
        control.select_option(text) if control.evaluate("e => e.tagName") == "SELECT" else control.fill(text)
    return press(page, "Review the change")


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()
    return page.inner_text("main")


def explained(project, name):
    return project.gee("explain", name, "-o", "json").expect().json


TOOLS = "guardrails.permissions.tools.items"
DAILY = "guardrails.resource_limits.max_cost_usd_per_day"


def test_two_people_at_once_each_propose_only_what_they_changed(project, followed, visit):
    guardrails = limits(max_cost_usd_per_day=20) | tools("only", "Read", "Grep", "Write")
    ann = gee("ann", role="Clerk", mission="Count.", guardrails=guardrails)
    followed.publish(fleet(access=ACCESS), team("red", gees=["ann"]), ann)
    kim, lee, late = (visit("/gees/ann/edit", person) for person in ("kim", "lee", "sam"))
    review(kim, {"role": "Auditor", TOOLS: "Glob, Grep, Read, Write"})
    review(lee, {DAILY: "2", TOOLS: "Grep, Read", "mission": "Count twice."})
    press(lee, "Open the pull request")
    followed.merge_and_sync()

    assert "has moved since you looked" in press(kim, "Open the pull request")
    press(kim, "Go back")
    review(kim, {})
    assert "Proposed in" in press(kim, "Open the pull request")
    followed.repo.merge(followed.only_pull()["number"])

    # That is merged and not yet applied, and this tab is from before both.
    said = review(late, {"role": "Teller", "model": "opus"})
    assert "someone else has changed Role, which is now 'Auditor'" in said
    shown = [field(late, name).input_value() for name in ("role", "model", "mission", DAILY)]
    assert shown == ["Teller", "opus", "Count twice.", "2"]
    review(late, {"role": "Auditor"})
    press(late, "Open the pull request")
    followed.merge_and_sync()
    ann = explained(project, "ann")
    assert (ann["model"], ann["permissions"]["tools"]["items"]) == ("opus", ["Glob", "Grep", "Read"])
    written = followed.repo.read("manifests/fleet.yaml")
    assert all(text in written for text in ("Auditor", "Count twice."))
    assert re.findall(r"max_cost_usd_per_day\W+(\d+)", written) == ["2"]

    with kim.expect_navigation():
        kim.evaluate("location.reload()")
    assert "has this change already" in kim.inner_text("main") and len(followed.repo.pulls()) == 3


def test_a_double_click_and_a_second_person_open_one_pull_request(followed, console, visit):
    followed.publish(fleet(access=ACCESS), team("red", gees=["ann"]), gee("ann"))
    page = visit("/gees/ann/edit")
    review(page, {"role": "Auditor"})
    sent = {"role": "Auditor", "confirmed": field(page, "confirmed").get_attribute("value")}
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    with ThreadPoolExecutor() as pool:
        other = pool.submit(console.signed_in("lee", "ops").post, "/gees/ann/edit", data=sent)
        page.get_by_role("button", name="Open the pull request").evaluate(
            "button => { button.click(); setTimeout(() => button.click(), 60); }"
        )
        expect(page.get_by_role("status")).to_contain_text("Proposed in", timeout=60_000)
    (pull,) = followed.repo.pulls()
    assert pull["html_url"] in page.inner_text("main") and pull["html_url"] in other.result().text
    assert len(posts) == 2


def test_a_change_to_a_gee_of_a_template_is_for_it_alone_or_says_why_not(project, followed, visit):
    project.write("manifests/mission.md", "Serve.\n")
    project.write("manifests/own.md", "Be brief.\n")
    base = resource(
        "GeeTemplate",
        "base",
        role="Clerk",
        teams=["blue"],
        mission={"file": "mission.md"},
        repos=[{"url": "https://example.com/a", "ref": "stable"}, "https://example.com/b"],
        autonomous={"level": "supervised", "heartbeat_cron": "0 8 * * *"},
    )
    ann = gee("ann", extends=["base"], instructions={"file": "own.md"}, metadata={"labels": {"env": "dev"}})
    others = gee("bob", extends=["base"]), gee("crowd", extends=["base"], replicas=3)
    followed.publish(
        fleet(access=ACCESS), team("red", gees=["ann", "crowd"]), team("blue"), base, ann, *others
    )
    assert "crowd-2 cannot be changed alone, since 3 replicas" in visit("/gees/crowd-2/edit").inner_text(
        "main"
    )

    page = visit("/gees/ann/edit")
    assert "blue comes from the template base" in page.inner_text("main")
    said = review(page, {"teams": "red", "autonomous.heartbeat_cron": ""})
    assert "ann cannot leave blue alone, since that team comes from the template base" in said
    assert "Schedule cannot be emptied for ann alone, since 0 8 * * * comes from the template base" in said
    answers = {
        "teams": "red, blue",
        "autonomous.heartbeat_interval_seconds": "600",
        "role": "",
        "mission": "Audit.",
        "instructions": "Be thorough.",
        "repos": "https://example.com/a",
        "labels": "tier: 1",
    }
    assert "also reaches" not in review(page, answers)
    press(page, "Open the pull request")
    followed.repo.merge(followed.only_pull()["number"])
    assert [change["name"] for change in followed.sync("-o", "json").json["changes"]] == ["ann"]
    assert followed.repo.read("manifests/own.md") == "Be thorough.\n"
    page.goto(page.url)
    assert {
        name: field(page, name).input_value() for name in (*answers, "autonomous.heartbeat_cron")
    } == answers | {
        "teams": "blue, red",
        "labels": "tier=1",
        "autonomous.heartbeat_cron": "",
    }
    assert followed.repo.read("manifests/fleet.yaml").count("stable") == 2


def test_a_new_gee_works_and_its_mistakes_are_caught_first(project, followed, model, visit):
    base = resource("GeeTemplate", "base", autonomous={"level": "autonomous"}, runtime={"reflection": "off"})
    followed.publish(fleet(access=ACCESS), team("red", gees=["ann"]), base, gee("ann"))
    shop = shared_gitea().repo({"README.md": "The shop opens at nine.\n"})
    page = visit("/new/gee")
    mistaken = {
        "repos": "acme/shop",
        "labels": "prod",
        DAILY: "lots",
        "autonomous.heartbeat_cron": "daily at 8",
    }
    said = review(page, {"name": "fixer", "teams": "red", "extends": "base", "model": "sonet", **mistaken})
    assert "Dollars in a day must be a finite number" in said and "spec." not in said
    marked = page.locator("[aria-invalid]").evaluate_all("all => all.map(control => control.name)")
    assert set(marked) == set(mistaken)
    said = review(page, dict.fromkeys(mistaken, "") | {"autonomous.pr_workflow": "draft"})
    assert "the model 'sonet' is unknown" in said and "did you mean 'sonnet'?" in said
    assert "could open no pull request, since it has no repository" in review(page, {"model": "sonnet"})
    press(page, "Go back")
    assert "the forge has no repository" in review(page, {"repos": shop.url.replace("repo-", "rpeo-")})
    press(page, "Go back")
    said = review(page, {"repos": shop.url, "labels": "env=prod", "runtime.sandbox": "sealed"})
    assert "no repository" not in said and not followed.repo.pulls()
    press(page, "Open the pull request")
    followed.merge_and_sync()

    model.script(commit("9", "HOURS.md"), propose("Add the hours"), say("Done."))
    assert run(project, "-m", "Write down the hours.")["status"] == "done"
    assert [pull["title"] for pull in shop.pulls()] == ["WIP: Add the hours"]
    assert "fixer" in project.gee("get", "gees", "-l", "env=prod").expect().out
