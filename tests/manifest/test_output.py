"""`validate`'s formats, and text that stays text in every output."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconciler.manifest.write import to_yaml
from reconciler.resources.kinds import from_document
from tests.support.findings import declared_spec, manifest
from tests.support.project import gee, resource, team, tools

HOSTILE = "x\n::error::boom\n\x1b[2J ##[error] \u202e %0A"


def test_validate_sums_up_and_touches_no_home(project):
    project.declare(gee("a", replicas=2, endeavors=["spike"]), team("t"))
    result = project.gee("validate").expect(0)
    assert result.out == "Valid: 2 resources, 2 Gees, 1 warning.\n" and ": warning: " in result.err
    assert not project.home.exists()


def test_annotations_are_placed_from_the_top_of_the_repository(project, monkeypatch):
    project.git("init", "-q")
    project.declare(manifest("rol: x\nendeavors: [spike]"), path="deploy/manifests/a,b: 100%.yaml")
    monkeypatch.chdir("deploy")
    file = "deploy/manifests/a%2Cb%3A 100%25.yaml"
    assert project.gee("validate", "-o", "github").expect(2).out.splitlines() == [
        f"::error file={file},line=5,col=3::unknown field 'rol' in spec%0Adid you mean 'role'?",
        f"::warning file={file},line=6,col=15::Endeavor 'spike' is not declared, so it is created with no "
        "guardrails%0Adeclare Endeavor/spike",
    ]


def test_an_error_with_no_place_is_still_an_annotation(project):
    assert project.gee("validate", "-o", "github").expect(2).out.startswith("::error::manifests holds no")


def test_text_cannot_end_an_annotation_or_start_another(project):
    project.write("manifests/a.yaml", to_yaml([gee("a", **{HOSTILE: 1})]).encode())
    (line,) = project.gee("validate", "-o", "github").expect(2).out.splitlines()
    assert "x\\n::error::boom\\n\\x1b[2J ##\\[error] \\u202e %250A" in line


@pytest.mark.parametrize(
    "command",
    ["validate", "get all", "get all -o yaml", "get all -o json", "explain a", "explain a -o json"],
)
def test_no_output_obeys_a_manifests_text(project, command):
    guardrails = tools("exclude", HOSTILE) | {"never_do": [HOSTILE, "::error::boom"]}
    documents = [
        gee("a", metadata={"labels": {HOSTILE: HOSTILE}}, model=HOSTILE, guardrails=guardrails),
        gee("b", mission="x\n::error::boom", settings={"::error::": "##[error]"}),
        resource("Objective", "o", title=HOSTILE, assign="all"),
    ]
    project.write("manifests/a.yaml", to_yaml(documents).encode())
    result = project.gee(*command.split(), "-f", "manifests").expect(0)
    printed = result.out + result.err
    assert "boom" in printed
    assert not any(mark in printed for mark in ("\x1b", "\u202e", "##["))
    assert not any(line.lstrip().startswith("::") for line in printed.splitlines())


TRICKY = [
    "off",
    "1.10",
    "1e3",
    "null",
    "",
    "<<",
    " a",
    "a \n b",
    "a\n\n",
    "# a",
    "a: b",
    "é🦊",
    "\x85",
    HOSTILE,
]
texts = st.one_of(st.sampled_from(TRICKY), st.text(max_size=12), st.text("a \n#:-'\"", max_size=8))


@given(st.dictionaries(texts, st.one_of(texts, st.lists(texts, max_size=3), st.integers()), max_size=4))
def test_written_yaml_reads_back_as_the_same_values(project, settings):
    project.write(
        "manifests/a.yaml", to_yaml([from_document(gee("a", settings=settings)).manifest()]).encode()
    )
    assert declared_spec(project)["settings"] == settings


def test_written_yaml_passes_strict_validation(project):
    written = gee("a", role="\u201cAl\u201d", mission="Answer in #support", description="Note:\xa0this")
    project.write("manifests/a.yaml", to_yaml([written]).encode())
    project.gee("validate", "--strict").expect(0)


def test_a_file_that_yaml_cannot_hold_is_left_as_an_include(project):
    project.write("manifests/kit/logo.png", b"\x89PNG\0")
    project.write("manifests/kit/run.sh", "true").chmod(0o755)
    files = declared_spec(project, gee("a", files={"kit": {"dir": "kit"}}))["files"]
    assert files == {path: {"file": path} for path in ("kit/logo.png", "kit/run.sh")}
