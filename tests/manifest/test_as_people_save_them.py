"""Each of these gives the same result as the clean files, or a message that names the cause."""

from unicodedata import normalize

import pytest

from tests.support.findings import declared_spec, findings, manifest, the_error, warnings

CLEAN = """\
apiVersion: gee/v1
kind: Gee
metadata:
  name: analyst
spec:
  role: Analyste données 数据
  is_prime: true
  mission: |
    First line
    Second line
  instructions: {file: notes.md}
  autonomous:
    worker_mode: false
    max_actions_per_activation: 30
    max_cost_per_activation_usd: 1.5
  guardrails:
    never_do:
      - Guess
  files:
    notes.md: {file: notes.md}
"""
NOTES = "# Résumé\n\nTwo lines\n"
EXPECTED = {
    "role": "Analyste données 数据",
    "is_prime": True,
    "mission": "First line\nSecond line",
    "instructions": "# Résumé\n\nTwo lines",
    "autonomous": {
        "worker_mode": False,
        "max_actions_per_activation": 30,
        "max_cost_per_activation_usd": 1.5,
    },
    "guardrails": {"never_do": ["Guess"]},
    "files": {"notes.md": "# Résumé\n\nTwo lines"},
}
SAVES = {
    "clean": lambda text: text,
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "both": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines at the end": lambda text: text + "\n\n",
}
EDITS = {
    "trailing spaces": lambda text: text.replace("\n", "  \n").replace("line  ", "line"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n").replace("line\t", "line"),
    "a tab after the colon": lambda text: text.replace(": ", ":\t"),
    "four spaces": lambda text: text.replace("  ", "    "),
    "document markers": lambda text: f"%YAML 1.2\n---\n{text}...\n---\n",
    "True and False": lambda text: text.replace("true", "True").replace("false", "FALSE"),
    "yes and no": lambda text: text.replace("true", "yes").replace("false", "no"),
    "quoted values": lambda text: (
        text.replace("30", "'30'").replace("1.5", '"1.5"').replace("true", "'true'")
    ),
    "empty values": lambda text: text.replace("spec:\n", "  labels:\nspec:\n  teams:\n  runtime: ~\n"),
    "files joined, each with its mark": lambda text: "\ufeff# one\n---\n\ufeff" + text,
}


def save(project, text, notes=NOTES, folder="manifests", name="fleet.yaml"):
    project.write(f"{folder}/{name}", text.encode())
    project.write(f"{folder}/notes.md", notes.encode())


@pytest.mark.parametrize("way", SAVES)
def test_a_manifest_and_its_include_saved_another_way(project, way):
    save(project, SAVES[way](CLEAN), SAVES[way](NOTES))
    assert declared_spec(project) == EXPECTED


@pytest.mark.parametrize("way", EDITS)
def test_a_manifest_typed_another_way(project, way):
    save(project, EDITS[way](CLEAN))
    assert declared_spec(project) == EXPECTED


@pytest.mark.parametrize("name", ["a.yml", "A.YAML", "my agents.yaml", "données 数据.yaml"])
def test_file_names(project, name):
    save(project, CLEAN, folder="manifests/Sales team", name=name)
    assert declared_spec(project) == EXPECTED


@pytest.mark.parametrize("written", ["my notes/résumé.md", "my notes\\résumé.md", "./my notes//résumé.md"])
def test_include_paths(project, written):
    project.write("manifests/my notes/résumé.md", "Hello")
    assert declared_spec(project, manifest(f"mission:\n  file: {written}"))["mission"] == "Hello"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("kind: Gee", "kind: gee", "2:7: unknown kind 'gee' | did you mean 'Gee'?"),
        ("kind:", "Kind:", "2:1: unknown field 'Kind' | did you mean 'kind'?"),
        ("  role", "  Role", "6:3: unknown field 'Role' in spec | did you mean 'role'?"),
        ("is_prime", "isPrime", "did you mean 'is_prime'?"),
        ("  name", "\tname", "4:1: YAML does not allow a tab here | indent with spaces"),
        ("  is_prime", "\tis_prime", "7:1: YAML does not allow a tab here"),
        ("  autonomous", "\t\n  autonomous", "12:1: YAML does not allow a tab here"),
        ("  name", "\xa0\xa0name", "4:1: a no-break or wide space"),
        ("  role", "  \xa0role", "6:3: a no-break or wide space"),
        ("    worker_mode", "  \u3000worker_mode", "13:3: a no-break or wide space"),
        ("apiVersion:", "apiVersion\xa0:", "1:1: a no-break or wide space"),
        ("- Guess", "-\xa0Guess", "18:7: a no-break or wide space"),
        ("role: ", "role\uff1a", "6:7: this key ends in a full-width colon"),
        ("First line", "First\u2028line", "9:10: this is a Unicode line separator"),
        ("role: ", "role:", "6:7: YAML needs a space after this colon"),
        ("is_prime: ", "is_prime:", "7:11: YAML needs a space after this colon"),
        ("name: analyst", "name:analyst", "metadata must be a mapping | put a space after the colon"),
        ("- Guess", "- **/*.pem", "18:9: YAML takes a leading * for an alias"),
        ("name: analyst", "name: analyst\n  labels: {env: }", "env must be text | give it a value"),
        ("Analyste données 数据", "{file: notes.md}", "this field takes no include"),
        ("never_do:", "permissions:\n     tools:", "write {mode: only, items: [a, b]}"),
        ("{file: notes.md}\n  auto", "x\n  runtime: {timezone: 1,000}\n  auto", "a comma ends a value"),
        ("kind: Gee", "kind:\xa0Gee", "2:6: a no-break or wide space"),
        ("apiVersion", "```yaml\napiVersion", "1:1: this is a Markdown code fence"),
        ("name: analyst", "name: Analyste données", "such as 'analyste-donnees'"),
        ("1.5", "1,5", "must be a finite number | write digits with no unit or comma"),
        ("- Guess", "- Say: yes", "must be text | quote text that holds ': '"),
        ("- Guess", "-", "remove empty items"),
    ],
)
def test_a_slip_is_named(project, old, new, expected):
    save(project, CLEAN.replace(old, new))
    assert any(expected in error for error in findings(project)), findings(project)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("mission: Answer in #support daily", "5:21: YAML drops this text from the # on"),
        ("role: é\r\nmission: Fix #12", "6:15: YAML drops this text from the # on"),
        ("model: \u201copus\u201d", "5:10: YAML takes curly quotes for part of the text"),
        ("mission: text/mission.md", "no file is read | write {file: text/mission.md}"),
        ("files: {a.json: flights/a.json}", "no file is read"),
    ],
)
def test_text_that_yaml_reads_another_way_gets_a_warning(project, spec, expected):
    (warning,) = warnings(project, manifest(spec))
    assert expected in warning


def test_comments_and_typography_that_are_meant_get_none(project):
    spec = """
        model: opus #dearer
        role: Data analyst # for now
        description: \u201cFast\u201d is not \u201cright\u201d, at 5\xa0km
        display_name: "\u201cAl\u201d #1"
        rules: Follow notes.md
        mission: |
          Answer in #support
          \xa0Indented
    """
    assert warnings(project, manifest(spec)) == []


def test_a_warning_hides_no_unknown_reference(project):
    spec = "mission: Fix #12\nsupporting_agents: [{name: data}]\nteams: [data]"
    assert "unknown Team 'data'" in the_error(project, manifest(spec))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_legacy_encoding_is_named(project, encoding):
    save(project, CLEAN)
    project.write("manifests/notes.md", (NOTES if encoding == "cp1252" else "Plain").encode(encoding))
    assert "the include 'notes.md' is not UTF-8 text | save it again, as UTF-8" in the_error(project)
    project.write("manifests/fleet.yaml", CLEAN.replace("数据", "").encode(encoding))
    assert "as UTF-8" in the_error(project)


def test_labels_match_however_their_accents_and_spaces_were_typed(project):
    composed, decomposed = normalize("NFC", "équipe"), normalize("NFD", "équipe")
    labelled = manifest(name=f"a, labels: {{{composed}: '{decomposed} '}}")
    project.declare(labelled, manifest(f"applies_to: {{labels: {{{decomposed}: {composed}}}}}", "Guardrail"))
    project.gee("validate", "--strict").expect(0)
