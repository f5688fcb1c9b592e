"""The manual, held to the product."""

import re
import shutil

import pytest

from reconciler import api
from reconciler.resources.kinds import MANIFEST_KINDS
from scripts import reference
from tests.support.activations import run, talker
from tests.support.commands import all_commands, flags
from tests.support.model import call, say
from tests.support.project import REPOSITORY, limits, resource, tools

README = (REPOSITORY / "README.md").read_text()
COMMANDS = (REPOSITORY / "docs/commands.md").read_text()
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md"), REPOSITORY / "examples/README.md"]

REST_OF_THE_PLAN = """
Changes
  ~ Team/insights
      gees: - writer
  ~ Gee/writer
      effective.teams: - insights
      effective.guardrails.always_do: - Name the period and the source of every figure
      effective.guardrails.resource_limits.max_cost_usd_per_day: 10 -> 15

2 to update. 1 Gee gains authority.
"""
COMMENT = """\
## 1 Gee gains authority

**Wider:** `writer`
- `+ freed from always_do: Name the period and the source of every figure`: \
left Team/insights (`manifests/teams.yaml:8`)
- `+ max_cost_usd_per_day $10 -> $15`: left Team/insights (`manifests/teams.yaml:8`)
- `+ daily pool of Team/insights $15 -> no limit`: left Team/insights (`manifests/teams.yaml:8`)
- Worst-case daily spend: `$10 -> $15`

The fleet's worst-case daily spend: `$53 -> $55`
"""
IMPACT = """\
Impact
  This would have denied 14 calls by 3 Gees and stopped 1 activation of 1 Gee in the last 7d.
    analyst  denied   SendMessage ×8
             stopped  max_api_calls_per_activation ×1
    triager  denied   SendMessage ×2
    writer   denied   SendMessage ×4
  Replayed 20 calls in 6 activations of 3 Gees.
"""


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


def test_the_reference_has_every_field_and_each_row_fits_its_table():
    fields = (REPOSITORY / "docs/fields.md").read_text()
    for kind in MANIFEST_KINDS:
        definition = "TemplateSpec" if kind == "GeeTemplate" else f"{kind}Spec"
        assert [row.name for row in reference.field_rows(definition) if f"`{row.name}`" not in fields] == []
    for table in re.findall(r"(?:^\|.*\n)+", fields + COMMANDS, re.MULTILINE):
        assert len({row.replace(r"\|", "").count("|") for row in table.splitlines()}) == 1, table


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
    pages = {str(page.relative_to(REPOSITORY)) for page in REPOSITORY.glob("docs/**/*.md")}
    assert pages <= set(re.findall(r"\((.+?)\)", README))


def test_the_readme_shows_a_real_plan_which_is_also_a_comment(sample):
    sample.apply()
    sample.commit()
    teams = sample.root / "manifests/teams.yaml"
    teams.write_text(teams.read_text().replace("gees: [analyst, writer]", "gees: [analyst]"))

    (shown,) = fenced(README, "console")
    assert f"$ gee diff\n{sample.gee('diff').expect(1).out}" == shown.replace("...\n", REST_OF_THE_PLAN)
    assert COMMENT in sample.gee("diff", "--base", "HEAD", "-o", "markdown").expect(1).out


def test_the_python_page_runs_and_names_the_whole_api(sample, capsys):
    page = (REPOSITORY / "docs/python.md").read_text()
    exec(fenced(page, "python")[0], {})

    assert "authority would widen for analyst" in capsys.readouterr().out
    assert [name for name in api.__all__ if f"`{name}" not in page] == []


def test_an_impact_report_in_full(project, model, clock):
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
    assert IMPACT in project.gee("diff", "--impact", "7d").expect(1).out
