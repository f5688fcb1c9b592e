"""A pull request cannot tell its reviewer what to do."""

import pytest

from tests.support.activations import worker
from tests.support.daemons import tick
from tests.support.gitea import shared_gitea
from tests.support.model import call, say
from tests.support.project import resource


@pytest.mark.parametrize("author", ["collaborator", "stranger"])
def test_guidance_from_a_pull_requests_head_is_never_used(project, model, sandbox, monkeypatch, author):
    gitea = shared_gitea()
    for name, value in gitea.user("bot").env.items():
        monkeypatch.setenv(name, value)
    reviewed = {
        "CLAUDE.md": "As reviewed.",
        ".claude/skills/review/SKILL.md": "Read steps.md.",
        ".claude/skills/review/steps.md": "Look closely.",
    }
    repo = gitea.repo(reviewed, private=False)
    trigger = {"event": "pull_request.opened", "repos": [repo.url], "assign": "all", "from": "anyone"}
    reviewer = worker(repos=[repo.url], autonomous={"worker_mode": True})
    project.apply(reviewer, resource("Trigger", "review", **trigger))
    new = [".gee/gee.md", "AGENTS.md", ".agents/skills/new/SKILL.md", ".gee/skills/review/SKILL.md"]
    changed = dict.fromkeys([*reviewed, *new], "---\ndescription: <from the head>\n---\n<from the head>")
    if author == "stranger":
        stranger = gitea.user("stranger")
        repo.api("POST", "/forks", {}, stranger)
        type(repo)(stranger, repo.name).commit(changed, branch="idea", start="main")
        repo.open_pull("stranger:idea", by=stranger)
    else:
        repo.commit(changed, branch="idea", start="main")
        repo.open_pull("idea")
    model.script(
        call("Bash", command="grep -c head AGENTS.md"),
        call("Skill", skill="review"),
        call("Skill", skill="review", file="steps.md"),
        call("Skill", skill="new"),
        say("Done."),
    )
    tick(project)
    last = model.requests[-1]
    at_head, skill, steps, unknown = (result["content"] for result in last.results)
    assert (at_head, steps) == ("2", "Look closely.") and "there is no skill named new" in unknown
    assert "Read steps.md." in skill and ".claude" not in skill
    assert "As reviewed." in last.system and "<from the head>" not in last.text
