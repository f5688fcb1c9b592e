"""The manual, held to the product."""

import re
import shutil

import pytest

from reconciler import api
from scripts import reference
from tests.support.activations import run, talker
from tests.support.commands import all_commands, flags
from tests.support.model import call, say
from tests.support.project import REPOSITORY, limits, resource, tools

README = (REPOSITORY / "README.md").read_text()
COMMANDS = (REPOSITORY / "docs/commands.md").read_text()
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md"), REPOSITORY / "examples/README.md"]


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)


@pytest.fixture
def sample(project):
    shutil.copytree(REPOSITORY / "manifests", project.root / "manifests", dirs_exist_ok=True)
    return project


def test_the_generated_reference_is_current():
    assert [page.name for page, text in reference.pages().items() if page.read_text() != text] == [], (
        "run make docs"
    )
    for name, command in all_commands().items():
        assert hasattr(command, "commands") or (f"| `{name}" in COMMANDS and "--output" in flags(command))


def test_the_reference_has_every_variable():
    source = "".join(path.read_text() for path in REPOSITORY.glob("reconciler/**/*.py"))
    read = set(re.findall(r'"(GEE_[A-Z_]*[A-Z])"', source)) | {"GEE_SECRET_NAME"}
    assert set(re.findall(r"`(GEE_\w+)`", COMMANDS[COMMANDS.index("## Variables") :])) == read


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "code", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], path


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in REPOSITORY.glob("docs/*.md")} <= set(
        re.findall(r"\((.+?)\)", README)
    )


def test_the_readme_shows_a_real_plan_and_a_real_comment(sample):
    sample.apply()
    sample.commit()
    teams = sample.root / "manifests/teams.yaml"
    teams.write_text(teams.read_text().replace("gees: [analyst, writer]", "gees: [analyst]"))

    assert f"$ gee diff\n{sample.gee('diff').expect(1).out}" in fenced(README, "console")
    comment = sample.gee("diff", "--base", "HEAD", "-o", "markdown").expect(1).out
    quoted = "".join(re.findall(r"^> ?(.*\n)", README, re.MULTILINE))
    assert "gains authority" in quoted and quoted in comment


def test_the_python_page_runs_and_names_the_whole_api(sample, capsys):
    page = (REPOSITORY / "docs/python.md").read_text()
    exec(fenced(page, "python")[0], {})

    assert "authority would widen for analyst" in capsys.readouterr().out
    assert [name for name in api.__all__ if f"`{name}" not in page] == []


def test_the_readme_shows_a_real_impact_report(project, model, clock):
    gees = [talker(name) for name in ("analyst", "triager", "writer")]
    project.apply(*gees)
    project.gee("pause", "writer").expect()  # So that the records go back further than the week.
    clock.advance(days=8)
    for name, messages in [
        ("analyst", 6),
        ("analyst", 2),
        ("triager", 1),
        ("triager", 1),
        ("writer", 3),
        ("writer", 1),
    ]:
        model.script(
            *[call("SendMessage", type="bulletin", text="News.")] * messages,
            call("Remember", text="Sent."),
            say("Done."),
        )
        run(project, name=name)
    stricter = tools("exclude", "SendMessage") | limits(max_api_calls_per_activation=6)
    project.declare(*gees, resource("Guardrail", "quiet", applies_to="all", **stricter))
    (shown,) = fenced(README, "text")
    assert shown in project.gee("diff", "--impact", "7d").expect(1).out
