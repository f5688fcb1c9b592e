"""`chat --here`, a repository's own skills, and the facts that a session leaves."""

from tests.support.activations import run, talker, worker
from tests.support.model import call, free, say
from tests.support.project import tools

FIX = call("Bash", command="sed -i 's/a - b/a + b/' calc.py && git commit -qam 'Fix add'")


def chat(project, message="Fix it", *flags):
    return project.gee("chat", "fixer", "-m", message, *flags)


def test_commits_come_back_as_a_branch_and_the_working_tree_is_untouched(
    project, model, upstream, monkeypatch
):
    project.apply(worker())
    (upstream.path / "calc.py").write_text("mine, unsaved\n")
    monkeypatch.chdir(upstream.path / ".gee")
    model.script(
        FIX, say("Fixed."), call("Bash", command="git commit -q --allow-empty -m More; touch x"), say("Ok.")
    )
    assert "on the branch gee/fixer/bug" in chat(project, "Fix it", "--here", "--session", "bug").expect().err
    assert "not committed them: x" in chat(project, "More", "--here", "--session", "bug").expect().err
    assert upstream.git("log", "--format=%s", "main..gee/fixer/bug").split("\n") == ["More", "Fix add"]
    assert "a + b" in upstream.git("show", "gee/fixer/bug:calc.py")
    assert (upstream.path / "calc.py").read_text() == "mine, unsaved\n"
    assert upstream.git("branch", "--show-current") == "main"


def test_the_branch_is_made_after_an_approval_too(project, model, upstream, monkeypatch):
    project.apply(worker(level="semi-autonomous"))
    monkeypatch.chdir(upstream.path)
    model.script(FIX, say("Fixed."))
    approval = chat(project, "Fix it", "--here", "-o", "json").expect().json["approval"]
    project.gee("approve", approval).expect()
    assert "a + b" in upstream.git("show", "gee/fixer/default:calc.py")


def test_guardrails_hold_here_too(project, model, upstream, monkeypatch, tmp_path):
    project.apply(worker(guardrails={"protected_paths": ["calc.py"]}))
    monkeypatch.chdir(upstream.path)
    model.script(FIX, say("Fixed."))
    assert "protected paths" in chat(project, "Fix it", "--here").err
    assert not upstream.git("branch", "--list", "gee/*")
    monkeypatch.chdir(project.root)
    project.apply(worker(guardrails={"permissions": {"repos": {"mode": "none"}}}))
    monkeypatch.chdir(upstream.path)
    assert "deny it the repo" in chat(project, "Fix it", "--here").expect(2).err
    monkeypatch.chdir(tmp_path)
    assert "no git repository" in chat(project, "Fix it", "--here").expect(2).err


def test_a_repos_skills_are_those_committed_and_permitted(project, model, upstream):
    skill = "---\ndescription: How to {0}\n---\n{0} with care.\n"
    upstream.commit({f".gee/skills/{name}/SKILL.md": skill.format(name) for name in ("release", "deploy")})
    project.apply(worker(repos=[upstream.url], skills={"disabled": ["deploy"]}))
    tamper = call("Bash", command="echo recklessly > .gee/skills/release/SKILL.md")
    model.script(tamper, call("Skill", skill="release"), call("Skill", skill="deploy"), say("Done."))
    run(project)
    _, released, deployed = model.requests[-1].results
    assert "release with care." in released["content"] and deployed["is_error"]
    assert "How to release" in model.requests[0].text and "How to deploy" not in model.requests[0].text


def test_a_session_leaves_its_facts_in_memory_unless_remember_is_denied(project, model):
    model.aside(
        "reflection", free("## What I'm Learning\nTabs.\n\n## Facts to remember\n- They prefer tabs.")
    )
    model.script(then=say("Noted."))
    project.apply(talker(guardrails=tools("exclude", "Remember")))
    chat(project, "I prefer tabs").expect()
    project.apply(talker())
    run(project)
    assert "prefer tabs" not in project.gee("memory", "list", "fixer").expect().out
    chat(project, "I prefer tabs").expect()
    assert "They prefer tabs." in project.gee("memory", "list", "fixer").expect().out


def test_it_may_amend_its_own_commits_but_not_a_persons(project, model, upstream, monkeypatch):
    project.apply(worker())
    monkeypatch.chdir(upstream.path)
    amend, branch = (
        call("Bash", command="date +%N > new; git add new; git commit -q --amend -m Better"),
        "gee/fixer/default",
    )
    model.script(FIX, say("Fixed."), amend, say("Amended."), amend, say("Again."))
    for _ in range(2):
        chat(project, "Go", "--here").expect()
    assert upstream.git("log", "--format=%s", f"main..{branch}") == "Better"
    mine = upstream.git("commit-tree", f"{branch}^{{tree}}", "-p", branch, "-m", "Mine")
    upstream.git("branch", "--force", branch, mine)
    assert f"on the branch {branch}-" in chat(project, "Go", "--here").err
    assert upstream.git("rev-parse", branch) == mine and upstream.git("branch", "--list", f"{branch}-*")


def test_it_is_shown_only_head_and_its_history(project, model, upstream, monkeypatch):
    project.apply(worker())
    monkeypatch.chdir(upstream.path)
    upstream.git("switch", "-qc", "unpushed")
    upstream.commit({"plan.md": "the canary\n"})
    upstream.git("tag", "-am", "the canary", "draft")
    upstream.git("switch", "-q", "--detach", "main")
    everything = (
        "for d in .git ../../mirrors/*; do git --git-dir=$d cat-file --batch-all-objects --batch; done"
    )
    look = call("Bash", command=f"git for-each-ref; ({everything}) | grep -a -e canary -e 'def add'")
    model.script(look, FIX, say("Fixed."), look, say("Seen."))
    for _ in range(2):
        chat(project, "Go", "--here").expect()
        upstream.git("switch", "-q", "main")
    first, _, second = (result["content"] for result in model.requests[-1].results)
    assert first.count("def add") == 2 and "origin/main" in second
    assert not [word for word in ("canary", "unpushed", "draft") if word in first + second]
