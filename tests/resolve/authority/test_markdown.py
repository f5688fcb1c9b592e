"""The review comment, read back by a real Markdown parser."""

from reconciler.report.markdown import MARKER
from tests.support.pages import Page
from tests.support.project import gee, team, tools

LIMIT = 65_536


def comment(project, before, after):
    project.declare(*before)
    project.commit()
    project.declare(*after)
    text = project.gee("diff", "--base", "HEAD", "-o", "markdown").expect(1).out
    assert text.startswith(MARKER) and len(text.encode("utf-16-le")) // 2 < LIMIT
    return text


def test_a_small_change_is_told_in_full(project):
    locked = {"guardrails": tools("exclude", "Bash")}
    text = comment(
        project, [gee("ann"), team("t", gees=["ann"], **locked)], [gee("ann"), team("t", **locked)]
    )
    assert text.splitlines()[2:6] == [
        "## 1 Gee gains authority",
        "",
        "**Wider:** `ann`",
        "- `+ tool Bash`: left Team/t (`manifests/fleet.yaml:16`)",
    ]
    assert "gees: - ann" in Page(text).code and "details" not in text


def test_a_name_that_a_forge_would_link_is_kept_in_code(project):
    locked = team("gh-12", gees=["ann"], guardrails=tools("exclude", "Bash"))
    page = Page(comment(project, [gee("ann"), locked], [gee("ann")]))
    assert "Team/gh-12 was deleted" in page.code and "gh-12" not in page.prose


def test_one_widening_leads_three_hundred_long_changes(project):
    def fleet(instructions, last_tools):
        others = (gee(f"gee-{n:03}", instructions=instructions(n)) for n in range(299))
        return [
            *others,
            gee("gee-299", instructions=instructions(299), guardrails=tools("only", *last_tools)),
        ]

    def long(number):
        return "\n".join(f"```\nStep {step} of {number}: " + "é🌈 " * 40 for step in range(20))

    text = comment(project, fleet(str, ["Read"]), fleet(long, ["Read", "Bash"]))
    assert text.index("**Wider:** `gee-299`\n- `+ tool Bash`") < 100
    page = Page(text)
    assert page.tags.count("details") == 1 and "Step" not in page.prose
    assert "300 to update" in page.prose and "... and " in page.code


def test_more_widenings_than_fit_are_counted(project):
    names = [f"{'long-' * 10}{n}" for n in range(400)]
    after = [gee(name, repos=[f"https://example.com/{name}"]) for name in names]
    text = comment(project, map(gee, names), after)
    prose, shown = Page(text).prose, text.count("**Wider:**")
    assert "400 Gees gain authority" in prose and f"{400 - shown} wider:" in prose
    assert f"{400 - text.count('**Update**')} more changes did not fit" in prose


def test_one_huge_change_leaves_room_for_the_next(project):
    huge = gee("ann", instructions="`" * 200_000, guardrails={"never_do": [f"Rule {n}" for n in range(3000)]})
    text = comment(project, [gee("ann"), gee("bob")], [huge, gee("bob", role="Baker")])
    assert "role: Baker" in Page(text).code


def test_drift_and_orphans_in_a_home(project):
    project.apply(gee("ann", instructions="Be brief"), gee("bob"))
    assert "## No changes" in project.gee("diff", "-o", "markdown").expect(0).out
    (project.home / "modes/ann/instructions.md").write_text("Ramble\n")
    project.declare(gee("ann", instructions="Be brief"))
    page = Page(project.gee("diff", "-o", "markdown").expect(1).out)
    assert "No Gee gains authority" in page.prose and "(drifted)" in page.prose
    assert "Ramble" in page.code and "Gee/bob" in page.code
