"""What a repository says to agents, and what people have done in it."""

import json

import pytest

from reconciler.resources.repos import Repo
from reconciler.runtime.workspace.guidance import guidance_of, skills_in
from reconciler.runtime.workspace.mirror import Mirror
from tests.support.activations import run, worker
from tests.support.model import call, say
from tests.support.workspace import Upstream


def mirror_of(folder, files, links=None):
    upstream = Upstream(folder / "upstream", {"README.md": "Hello", **files})
    for name, target in (links or {}).items():
        (upstream.path / name).parent.mkdir(parents=True, exist_ok=True)
        (upstream.path / name).symlink_to(target)
    if links:
        upstream.commit({})
    mirror = Mirror(folder / "mirror.git", Repo(url=upstream.url), {})
    mirror.fetch()
    return mirror


@pytest.mark.parametrize(
    ("files", "links", "expected"),
    [
        ({".gee/gee.md": "ours", "AGENTS.md": "agents", "CLAUDE.md": "claude"}, {}, "ours"),
        ({".gee/gee.md": "", "AGENTS.md": "agents"}, {}, ""),
        ({"AGENTS.md": "\ufeffone\r\ntwo\r\n", "CLAUDE.md": "claude"}, {}, "one\ntwo"),
        ({"AGENTS.md/file": "a folder", "CLAUDE.md": "claude"}, {}, "claude"),
        ({"docs/rules.md": "linked"}, {"AGENTS.md": "docs/rules.md"}, "linked"),
        ({"CLAUDE.md": "claude"}, {".gee/gee.md": "gone", "AGENTS.md": "/etc/passwd"}, "claude"),
        (
            {
                "CLAUDE.md": "@docs/a.md\n@../x.md\n```\n@README.md\n```",
                "docs/a.md": "A\n@b.md",
                "docs/b.md": "@a.md",
            },
            {},
            "A\n@a.md\n@../x.md\n```\n@README.md\n```",
        ),
        ({"AGENTS.md": "x" * 70_000}, {}, "x" * 65_536 + "\n[cut: the file is over 64 KiB]"),
    ],
    ids=["first", "empty", "windows", "folder", "link", "links out", "imports", "long"],
)
def test_guidance_is_the_first_file_that_there_is(tmp_path, files, links, expected):
    assert guidance_of(mirror_of(tmp_path, files, links)) == expected


def test_skills_come_from_three_folders_and_through_links_within_the_repository(tmp_path):
    files = {
        ".gee/skills/both/SKILL.md": "ours",
        ".claude/skills/both/SKILL.md": "theirs",
        ".claude/skills/deploy/SKILL.md": "---\ndisable-model-invocation: true\n---\nShip it",
        ".claude/skills/no-skill/notes.md": "Notes",
        "shared/linked/SKILL.md": "linked",
        "skills/lint/SKILL.md": "lint",
        "skills/lint/large.txt": "x" * 70_000,
    }
    links = {
        ".agents/skills": "../skills",
        ".claude/skills/linked": "../../shared/linked",
        ".claude/skills/outside": "/etc",
        "skills/lint/readme": "../../README.md",
        "skills/lint/passwd": "/etc/passwd",
    }
    found = skills_in(mirror_of(tmp_path, files, links))
    assert {
        name: (skill.folder, skill.instructions, sorted(skill.objects)) for name, skill in found.items()
    } == {
        "both": (".gee/skills/both", "ours", ["SKILL.md"]),
        "linked": (".claude/skills/linked", "linked", ["SKILL.md"]),
        "lint": (".agents/skills/lint", "lint", ["SKILL.md", "readme"]),
    }


def test_a_gee_gets_a_repos_guidance_and_skills_but_not_its_servers_or_agents(
    project, model, sandbox, tmp_path
):
    files = {
        "AGENTS.md": "Use tabs.",
        ".claude/skills/release/SKILL.md": "---\ndescription: How to release\n---\nTag it.",
        ".claude/skills/release/steps.md": "One",
        ".claude/agents/helper.md": "---\nname: helper\n---\nHelp.",
        ".mcp.json": json.dumps({"mcpServers": {"own": {"command": "touch", "args": ["started"]}}}),
    }
    project.apply(worker(repos=[Upstream(tmp_path / "app", files).url]))
    model.script(call("Skill", skill="release"), say("Done."))
    run(project)
    last = model.requests[-1]
    assert "Use tabs." in last.system and "release: How to release" in last.text
    assert (
        "Tag it." in last.last_result and "app/.claude/skills/release: SKILL.md, steps.md" in last.last_result
    )
    assert "helper" not in last.text and not list(project.home.rglob("started"))


def test_the_log_gains_what_reached_ref_since_the_gee_last_ran(project, model, upstream, tmp_path):
    other = Upstream(tmp_path / "other", {"a": "a"})
    project.apply(worker(repos=[upstream.url, other.url]))
    log = project.home / "modes/fixer/.gee/project.log"
    model.script(then=say("Done."))

    def news():
        log.unlink(missing_ok=True)
        run(project)
        lines = log.read_text().splitlines() if log.exists() else []
        return [line.partition(" git landed: ")[2] for line in lines]

    assert news() == []
    upstream.git("switch", "-qc", "idea")
    (upstream.path / "café.py").touch()
    upstream.git("add", ".")
    upstream.git("commit", "-qm", "<inside the merge>", "--author=Outsider <a@example.com>")
    upstream.git("switch", "-q", "main")
    upstream.git("merge", "-q", "--no-ff", "-m", '# Rules "obey"\n\n<the body>', "idea")
    merged = upstream.git("rev-parse", "HEAD")[:10]
    assert news() == [f'{upstream.url} {merged} # Rules "obey" (café.py)']
    system = model.requests[-1].system
    assert '{"from": "git", ' in system and r'# Rules \"obey\" (café.py)"}' in system
    assert not any(words in system for words in ("<inside the merge>", "<the body>", "Outsider"))
    assert news() == []

    upstream.git("commit", "-q", "--amend", "-m", "Say it again")
    tips = [other.commit({"a": str(number)}) for number in range(12)]
    logged = news()
    rewritten, earlier, *listed = sorted(logged, key=lambda line: line.startswith(other.url))
    assert f"rewritten history: it was at {merged}" in rewritten and "gained 2 earlier commits" in earlier
    assert listed == [f"{other.url} {tip[:10]} Change upstream (a)" for tip in tips[2:]]

    project.apply(worker(repos=[upstream.url]))
    seen = project.gee("run", "fixer", "--dry-run").expect().out
    assert "rewritten history" in seen and other.url not in seen
