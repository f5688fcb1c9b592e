"""What is kept out of a repository's guidance, and out of the log of what landed."""

from reconciler.runtime.workspace.guidance import LARGEST_FILE, guidance_of
from tests.runtime.workspace.test_guidance import mirror_of
from tests.support.activations import run, worker
from tests.support.model import say


def test_imports_count_towards_the_size_of_guidance(tmp_path):
    files = {"AGENTS.md": "@a.md\n@b.md", "a.md": "a" * 40_000, "b.md": "b" * 40_000}
    text, _, note = guidance_of(mirror_of(tmp_path, files)).rpartition("\n")
    assert (len(text), note) == (LARGEST_FILE, "[cut: the file is over 64 KiB]")


def test_following_another_ref_is_no_news(project, model, upstream):
    upstream.git("branch", "stable")
    upstream.commit({"new.py": "1"})
    model.script(then=say("Done."))
    for ref in ("main", "stable"):
        project.apply(worker(repos=[{"url": upstream.url, "ref": ref}]))
        run(project)
    assert "rewritten history" not in model.requests[-1].system


def test_a_persons_own_commits_are_not_logged_as_landed(project, model, upstream, monkeypatch):
    project.apply(worker())
    monkeypatch.chdir(upstream.path)
    model.script(then=say("Done."))
    for version in "12":
        upstream.commit({"unpublished.py": version})
        project.gee("chat", "fixer", "-m", "Look", "--here").expect()
    log = project.home / "modes/fixer/.gee/project.log"
    assert not log.exists() or "landed" not in log.read_text()
