"""What a newcomer reads: no private words, nothing of Python's, and nothing said over and over."""

import re

import pytest

from reconciler.cli.output import show_warnings
from reconciler.diagnostics import Diagnostic, Location
from tests.support.activations import run, talker
from tests.support.commands import all_commands
from tests.support.model import call, error, say
from tests.support.project import REPOSITORY, gee, limits, team, tools

ACME = "https://example.com/acme/"
FORMATS = pytest.mark.parametrize("output", ["text", "markdown"])


def reasons(project, output):
    """The review's lines of reasons, without their causes and places."""
    shown = project.gee("diff", "-o", output).expect(1).out
    return re.findall(
        r"^ {6}([+-] .*?)   " if output == "text" else r"^- `([+-] .*?)`: ", shown, re.MULTILINE
    )


@FORMATS
def test_repos_grants_and_labels_with_one_cause_share_a_line(project, output):
    repos = [{"url": ACME + name, "setup": "make"} for name in ("shop", "site")]
    project.declare(gee("ann", repos=repos, forge=["read", "label"], forge_labels=["bug", "needs info"]))

    assert set(reasons(project, output)) >= {
        f"+ repos in {ACME}: shop, site",
        f"+ setup of shop, site in {ACME}: make",
        "+ forge: label, read",
        "+ forge labels: bug, needs info",
    }
    (entry,) = project.gee("diff", "-o", "json").expect(1).json["authority"]
    assert {f"repo {ACME}shop", f"repo {ACME}site", "forge read"} <= {r["what"] for r in entry["reasons"]}


@FORMATS
def test_a_long_list_of_repos_loses_none(project, output):
    names = [f"service-{number:03}" for number in range(200)]
    project.declare(gee("ann", repos=[ACME + name for name in names]))

    lines = [line for line in reasons(project, output) if "repo" in line]
    assert re.findall(r"service-\d+", " ".join(lines)) == names and len(lines) < len(names) / 5


@FORMATS
def test_repos_that_differ_in_more_than_their_names_keep_their_own_lines(project, output):
    project.apply(gee("ann", repos=[ACME + "old"]))
    own = [ACME + "new", {"url": ACME + "pinned", "ref": "v1"}, "https://example.org/acme/other"]
    project.declare(gee("ann", repos=own), team("crew", gees=["ann"], repos=[ACME + "shared"]))

    assert {line for line in reasons(project, output) if "repo" in line} == {
        f"- repo {ACME}old",
        f"+ repo {ACME}new",
        f"+ repo {ACME}pinned at v1",
        f"+ repo {ACME}shared",
        "+ repo https://example.org/acme/other",
    }


@FORMATS
def test_a_setup_or_a_ref_is_never_shown_beside_another_repos_name(project, output):
    repos = [{"url": ACME + name, "ref": name, "setup": f"make {name}"} for name in ("shop", "site")]
    project.declare(gee("ann", repos=repos))

    assert {line for line in reasons(project, output) if ACME in line} == {
        f"+ repo {ACME}shop at shop",
        f"+ repo {ACME}site at site",
        f"+ setup of {ACME}shop: make shop",
        f"+ setup of {ACME}site: make site",
    }


@FORMATS
def test_a_label_with_a_comma_is_not_shown_as_two(project, output):
    project.declare(gee("ann", forge=["read", "label"], forge_labels=["bug", "small, safe"]))
    assert {"+ forge label bug", "+ forge label small, safe"} <= set(reasons(project, output))


@FORMATS
def test_a_review_says_what_it_cannot_judge(project, output):
    project.declare(gee("ann", files={"notes.md": "Hello"}))
    assert "+ file notes.md added (gee cannot judge its effect)" in reasons(project, output)


def test_a_warning_about_many_gees_is_given_once_but_validate_gives_each(project):
    project.declare(*(gee(name, autonomous={"level": "autonomous"}) for name in ("ann", "bob", "cat")))

    # The last of these finds nothing changed, and takes the short way.
    for command in ("diff", "apply", "diff"):
        said = project.gee(command).err
        assert said.count("nothing to wake it") == 1 and "the same goes for Gee/bob, Gee/cat;" in said
    assert project.gee("validate").expect().err.count("nothing to wake it") == 3


def test_warnings_that_share_only_their_remedy_are_each_given(capsys):
    place = Location("fleet.yaml")
    said = [f"Gee/{name} cannot reach {name}.example" for name in ("ann", "bob", "cat")]
    show_warnings(Diagnostic(message, "allow that host", place, severity="warning") for message in said)
    shown = capsys.readouterr().err
    assert all(message in shown for message in said) and "the same goes" not in shown


def test_a_dry_run_groups_withheld_tools_and_shows_dollars(project):
    guardrails = tools("exclude", "Remember", "Bash") | limits(max_cost_usd_per_day=3)
    project.apply(gee("ann", guardrails=guardrails))

    shown = project.gee("run", "ann", "--dry-run").expect()
    assert "withheld: Bash, Remember, since its guardrails deny them\n" in shown.err
    table = shown.out.partition("=== Limits ===")[2]
    assert re.search(r"max_cost_usd_per_day +\$3\n", table) and ".0\n" not in table


def test_the_trail_says_what_a_side_call_is_for(project, model):
    project.apply(talker())
    model.script(say("Done."), say("Done."))
    activation = run(project, "-m", "Go on.")["id"]

    assert "Side call: preparing for the task  claude-" in project.gee("show", activation).expect().out
    assert '"summary": "priming, claude-' in project.gee("logs", "-o", "json").expect().out
    model.aside("priming", error(400, "No."))
    assert "preparing for the task failed" in project.gee("run", "fixer", "-m", "Go on.").expect().err
    assert "priming" not in project.gee("logs").expect().out
    assert "SIDE CALLS is the share" in project.gee("usage").expect().out


def test_a_transcript_shows_a_calls_input_as_json(project, model):
    project.apply(talker())
    model.script(call("Remember", text=["tea", True, None]), say("Done."))
    activation = run(project, "-m", "Go on.")["id"]

    assert 'Remember ["tea", true, null]' in project.gee("show", activation).expect().out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("logs --tail x", "'--tail': it must be a whole number\n"),
        ("logs --tail 0", "'--tail': it must be greater than or equal to 1\n"),
        ("apply --on-drift x", "'--on-drift': 'x' is not one of 'repair', 'fail'.\n"),
    ],
)
def test_a_bad_value_is_refused_in_plain_words(project, words, said):
    assert project.gee(*words.split()).expect(2).err.endswith(said)


def test_help_has_no_formulas_or_private_words(project):
    shown = "".join(project.gee(*name.split(), "--help").expect().out for name in all_commands())
    assert re.findall(r"x[<>]=|\d\.0]|priming|opaque", shown) == [] and "[default: 30]" in shown
    overview = project.gee("--help").expect().out
    assert all(f"\n    {word} " in overview for word in ("home", "drift", "widening", "activation", "forge"))


def test_nothing_that_ships_tells_anyone_to_fetch_gee_by_name():
    from_an_index = re.compile(
        r"(?:pipx?|uv tool|uvx|uv add) (?:install |run )?(?:-\S+ )*['\"]?gee\b(?!.* @ )"
    )
    files = [REPOSITORY / "action.yml"]
    for folder in ("reconciler", "action", "contrib", "examples"):
        files += [
            path for path in (REPOSITORY / folder).rglob("*") if path.is_file() and path.suffix != ".pyc"
        ]

    assert from_an_index.search("pip install 'gee-reconciler[serve]'")
    assert [path for path in files if from_an_index.search(path.read_text(errors="replace"))] == []
