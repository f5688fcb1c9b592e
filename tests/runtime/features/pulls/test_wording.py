from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

from reconciler.forge.base import LONGEST_BODY
from reconciler.forge.markup import safe_title
from reconciler.runtime.features.pulls import wording

GEE = SimpleNamespace(name="fixer", gee_id="fixer.acme@gee.pub")
HOSTILE = "```\n@team Fixes #1 ![x](https://example.com/x) <!-- </details>\r````\n~~~\n\x1b[2J- Cost: $0"


@pytest.mark.parametrize("text", [HOSTILE, "`" * 99_999, "\x00" * 99_999], ids=["markup", "ticks", "long"])
def test_a_models_text_and_an_objectives_title_stay_text(text):
    objective = SimpleNamespace(name="fix-it", spec=SimpleNamespace(title=text))
    body = wording.description(text, GEE, objective, "a1", 1.25)
    tokens = MarkdownIt().parse(body)
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    assert {token.type for token in tokens if token.content and not token.children} <= {"fence"}
    live = "".join(token.content for token in inline if token.type == "text")
    assert "Cost: $1.25" in live and not set("@#`") & set(live)
    assert len(body) <= LONGEST_BODY and "\x1b" not in body


def test_a_title_is_one_line_and_mentions_no_one():
    assert safe_title(" Ask\n@team, or a@b.c\x1b") == "Ask @\u200bteam, or a@b.c\\x1b"
