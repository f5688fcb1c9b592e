"""Rules judge what an input comes to, however the model spelt it."""

import pytest

from reconciler.resolve.call_rules import catching, repo_names
from reconciler.resources.call_rules import CallRule
from tests.support.activations import objective, run, talker, verdicts, worker
from tests.support.model import call, say
from tests.support.project import resource

DONE = say("Done.")


def denying(tool, argument, *patterns):
    return {"deny": [tool], "argument": argument, "matching": list(patterns)}


@pytest.mark.parametrize(
    ("patterns", "caught"),
    [
        *(({"matching": [name]}, True) for name in ("Billing", "acme/billing", "https://example.com/acme/*")),
        ({"matching": ["site"]}, False),
        ({"except": ["acme/billing"]}, False),
        ({"except": ["*docs*"]}, True),
    ],
)
def test_a_repo_goes_by_any_of_its_names(patterns, caught):
    rule = CallRule.model_validate({"deny": ["Comment"], "argument": "repo", **patterns})
    given = {"repo": "https://docs@example.com/acme/billing"}
    resolved = {"repo": [repo_names("git@example.com:acme/billing.git")]}
    assert bool(catching([rule], "Comment", (), given, resolved)) == caught


def test_a_repo_or_objective_is_judged_however_it_is_named_and_so_is_its_record(project, model, upstream):
    name = upstream.path.name

    def fleet(*rules):
        spec = {"repos": [upstream.url], "forge": ["comment"], "guardrails": {"call_rules": list(rules)}}
        return worker(autonomous={"pr_workflow": "draft"}, **spec), objective()

    by_repo = denying("OpenPullRequest", "repo", name), denying("Comment", "repo", name)
    project.apply(*fleet(*by_repo))
    proposals = (call("OpenPullRequest", title="Fix", repo=repo) for repo in ("", upstream.url))
    model.script(*proposals, call("Comment", body="Hello", number=1, repo=" "), DONE)
    run(project)
    assert verdicts(project) == ["denied"] * 3
    project.gee("can-i", "fixer", "OpenPullRequest", "--call", upstream.url).expect(1)

    for name_of_objective, newly_allowed in (("fix-it", 0), ("another", 2)):
        project.declare(*fleet(by_repo[1], denying("OpenPullRequest", "objective", name_of_objective)))
        gees = project.gee("diff", "--impact", "1d", "-o", "json").json["impact"]
        assert sum(gee["newly_allowed"] for gee in gees) == newly_allowed


def test_a_message_is_judged_by_everyone_whom_it_reaches(project, model):
    sender = talker(guardrails={"call_rules": [denying("SendMessage", "to", "boss")]})
    team = resource("Team", "office", gees=["fixer", "boss"])
    project.apply(sender, talker("boss", is_prime=True), talker("mate"), team)
    ways = ({"to": ""}, {"to": "office", "type": "broadcast"}, {"to": "", "type": "bulletin"}, {"to": "mate"})
    model.script(*(call("SendMessage", text="Hello", **way) for way in ways), DONE)
    run(project)
    assert verdicts(project) == ["denied", "denied", "denied", "allowed"]


def test_defaults_and_other_spellings_of_a_value(project, model, sandbox):
    rules = [
        denying("CheckPort", "port", "5432"),
        denying("Remember", "category", "decision"),
        denying("RequestAuthority", "what", "tool Bash"),
        denying("Skill", "file", "notes.md"),
    ]
    files = {"skills/release/SKILL.md": "Release.", "skills/release/notes.md": "Notes."}
    project.apply(worker(may_request=True, files=files, guardrails={"call_rules": rules}))
    model.script(
        call("CheckPort", port="05432"),
        call("RequestAuthority", what="Bash", why="To test"),
        call("Skill", skill="release", file="./skills/release/notes.md"),
        call("Remember", text="It rained"),
        DONE,
    )
    run(project)
    assert verdicts(project) == ["denied", "denied", "denied", "allowed"]
