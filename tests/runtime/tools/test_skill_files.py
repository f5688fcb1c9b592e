"""A folder of skills, from the repository to the sandbox."""

import hashlib

import pytest

from reconciler.resources.files import Blob
from tests.support.activations import run, talker, worker
from tests.support.findings import the_error, warnings
from tests.support.model import call, say

SKILLS = {"files": {"skills": {"dir": "../.claude/skills"}}}
PLAIN = {"files": {"skills": {"dir": "../skills"}}}
FILES = {
    "SKILL.md": b"\xef\xbb\xbf---\r\ndescription: Use when: asked\r\n---\r\nRead ./notes.md\r\n",
    "__init__.py": b"",
    "data.csv": b"\xef\xbb\xbfa,b\r\n",
    "notes.md": b"Notes",
    "old.txt": b"caf\xe9\n",
    "padded.json": b"{}\n\n\n",
}


def write_skill(project, folder="skills"):
    for name, data in FILES.items():
        project.write(f"{folder}/report/{name}", data)


def test_claude_codes_skills_folder_may_be_included_from_disk_and_from_git(project):
    write_skill(project, ".claude/skills")
    project.write(".claude/skills/report/.env", "KEY=1")
    project.apply(talker(**SKILLS))
    assert {path.name for path in (project.home / "modes/fixer/skills/report").iterdir()} == set(FILES)
    project.commit()
    project.gee("diff", "--base", "main").expect(0)


@pytest.mark.parametrize(
    "path", [".claude/settings.json", ".claude/skills/.env", ".claude/skills-2/a", ".keys/.claude/skills/a"]
)
def test_nothing_else_that_is_hidden_may_be(project, path):
    project.write(path, "hunter2")
    assert "is a hidden file" in the_error(project, talker(files={"a": {"file": f"../{path}"}}))


@pytest.mark.parametrize(
    "path", ["skills/all/report/SKILL.md", "skills/SKILL.md", "skills/report/skill.md", "skill/a/SKILL.md"]
)
def test_a_skill_that_would_not_load_gets_a_warning(project, path):
    fine = {"skills/fine/SKILL.md": "Do", "skills/fine/examples/SKILL.md": "An example"}
    (warning,) = warnings(project, talker(level="none", files={path: "Do it", **fine}))
    assert path in warning and "skills/NAME/SKILL.md" in warning


def test_a_folder_reaches_the_home_and_the_sandbox_byte_for_byte(project, model, sandbox):
    write_skill(project)
    project.apply(worker(**PLAIN))
    folder = project.home / "modes/fixer/skills/report"
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES
    model.script(call("Bash", command=f"sha256sum {project.home}/.reconciler/work/*/skills/*/*"), say("Ok"))
    run(project)
    assert all(hashlib.sha256(data).hexdigest() in model.requests[-1].last_result for data in FILES.values())

    project.write("skills/report/data.csv", b"a,b\n")
    assert "data.csv" in project.gee("diff").expect(1).out
    project.apply()
    assert (folder / "data.csv").read_bytes() == b"a,b\n"


def test_a_folder_that_was_applied_as_text_shows_no_diff(project, monkeypatch):
    write_skill(project)
    as_released = Blob.of
    with monkeypatch.context() as patch:
        patch.setattr(Blob, "of", lambda data, executable, **_: as_released(data, executable=executable))
        project.apply(talker(**PLAIN))
    file = project.home / "modes/fixer/skills/report/data.csv"
    project.gee("diff", "--verbose").expect(0)
    assert file.read_bytes() == b"a,b\n"
    project.write("skills/report/data.csv", b"a,c\r\n")
    project.apply()
    assert file.read_bytes() == b"a,c\r\n"


def test_a_skills_file_is_found_however_its_path_is_spelt(project, model):
    write_skill(project)
    project.apply(talker(**PLAIN))
    paths = ["./notes.md", ".\\notes.md", "a/../notes.md", "skills/report/notes.md", "../x"]
    model.script(*(call("Skill", skill="report", file=path) for path in paths), say("Done."))
    run(project)
    *found, missing = model.requests[-1].results
    assert [one["content"] for one in found] == ["Notes"] * 4 and missing["is_error"]
    assert "report: Use when: asked" in str(model.requests[0]["tools"])
