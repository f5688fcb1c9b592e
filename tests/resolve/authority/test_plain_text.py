"""Whatever a manifest says is shown as text, in every output."""

import json
import re

import pytest

from tests.support.pages import Page
from tests.support.project import gee, resource, team, tools

PIECES = ("```", "@acme/team", "</details>", "<img src=x>", "[link](https://example.com)", "| **bold** #1")
COMMANDS = ("::error::boo", "##[error]boo", "\x1b[31m\x1b]0;title\x07", "\x9b2J\u202e", "\r::warning::boo")
LINE = " ".join((*PIECES, *COMMANDS))
TEXT = "\n".join(("First", *PIECES, "````", "~~~", "", "    indented", *COMMANDS, "Last"))
FILE = "manifests/`@acme <b>\n::error::\x1b[1m.yaml"


def declare(project, *, later):
    rule = {"never_do": [] if later else [LINE, TEXT]}
    spec = {"description": TEXT, "instructions": TEXT.replace("First", "Start") + "!" * later}
    grants = {
        "settings": {LINE: TEXT},
        "model": LINE,
        "mcp_servers": [{"name": "db", "command": LINE, "args": [TEXT]}],
        "repos": [{"url": "https://example.com/@acme/`x`<b>", "setup": TEXT}],
        "autonomous": {"delivery_channels": [LINE]},
        "files": {"@acme `x` <b>.md": TEXT},
    }
    documents = [
        gee(
            "ann",
            metadata={"labels": {} if later else {LINE: "yes"}},
            guardrails=rule,
            **spec,
            **(grants if later else {}),
        ),
        team("crew", gees=["ann"], description=TEXT * (1 + later), guardrails=tools("exclude", LINE)),
        resource("Guardrail", "law", applies_to={"labels": {LINE: "yes"}}, **tools("exclude", "Bash", "Git")),
        resource("Objective", "ship", title=LINE + "!" * later, description=TEXT, assign="all"),
    ]
    project.declare(*map(json.dumps, documents), path=FILE)


@pytest.fixture
def edited(project):
    declare(project, later=False)
    project.commit()
    project.apply()
    declare(project, later=True)
    return project


def assert_inert(text):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", text)
    assert not re.search(r"(?m)^\s*::|##\[", text)


def test_in_a_terminal_and_in_json(edited):
    commands = [
        ("diff",),
        ("diff", "--base", "HEAD", "--fail-on-widening"),
        ("validate",),
        ("apply", "--dry-run"),
        ("apply",),
        ("explain", "ann"),
        ("get", "gees"),
        ("get", "objectives"),
        ("get", "team", "crew"),
        ("can-i", "ann", "Read"),
        ("who-can", "Bash"),
        ("graph",),
        ("history",),
        ("history", "2"),
    ]
    for command in commands:
        for output in ("json", "text"):
            result = edited.gee(*command, "-o", output)
            assert result.code != 2 and result.out, (command, result.err)
            assert_inert(result.out + result.err)


def test_text_is_shown_and_not_dropped(edited):
    shown = edited.gee("diff").expect(1).out
    assert all(piece in shown for piece in PIECES) and "\\x1b[31m" in shown
    (ann,) = (change for change in edited.diff()["changes"] if change["name"] == "ann")
    assert LINE in [field["after"] for field in ann["fields"]]


@pytest.mark.parametrize("base", [(), ("--base", "HEAD")])
def test_in_markdown(edited, base):
    text = edited.gee("diff", "-o", "markdown", *base).expect(1).out
    assert_inert(text)
    page = Page(text)
    assert set(page.tags) <= {
        "h2",
        "h3",
        "p",
        "strong",
        "ul",
        "li",
        "blockquote",
        "pre",
        "code",
        "details",
        "summary",
    }
    assert page.tags.count("details") <= 1
    assert not re.search(r"[@`<#|*$\[]|boo|https", page.prose)
    assert all(piece in page.code for piece in PIECES)


def test_in_annotations(project):
    project.declare(
        json.dumps(gee("ann", **{TEXT: 1})), json.dumps(gee("bob", guardrails=tools("only", TEXT))), path=FILE
    )
    result = project.gee("validate", "-o", "github").expect(2)
    annotations = re.findall(r"(?m)^::(?:error|warning) file=[^:,]+,line=\d+,col=\d+::", result.out)
    assert len(annotations) == len(project.gee("validate", "-o", "json").json["diagnostics"]) > 0
    assert_inert(re.sub(r"(?m)^::\w+ file=", "", result.out) + result.err)
