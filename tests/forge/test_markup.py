"""What is posted reads as it was written, and can do nothing."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reconciler.forge.markup import safe_markdown

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    "text",
    [
        "## Cause\n\nThe **cart** is *empty*, so `total()` in my_file.py fails. See #12 and a@b.example.",
        "1. One\n2. Two\n   - [ ] nested\n   - [x] done",
        "```python\n@cache\ndef f(): return a[0] * 2\n```",
        "| a | b |\n| --- | --- |\n| 1 | [the log](https://ci.example/a_b?c=1#d) |",
        "Saw [masked] in /app.py",
        "> Quoted\n> twice\n\n/usr/bin/env is missing",
    ],
)
def test_ordinary_markdown_is_unchanged(text):
    assert safe_markdown(text) == text


@pytest.mark.parametrize("command", ["/deploy:prod now", "/lgtm, thanks", "/approve."])
def test_no_line_begins_with_a_command(command):
    assert safe_markdown(command) == "\u200b" + command


def test_a_bare_url_keeps_its_own_brackets_and_not_those_around_it():
    html = READER.render(safe_markdown("(See https://a.example/Go_(game), or https://b.example/x.)"))
    assert re.findall('<a href="(.*?)"', html) == ["https://a.example/Go_%28game%29", "https://b.example/x"]


def test_links_work_and_an_image_becomes_one():
    html = READER.render(
        safe_markdown(
            "See https://a.example/_x_/y_z. [b][1] ![c](https://c.example/i.png)\n\n[1]: https://b.example"
        )
    )
    assert re.findall('<a href="(.*?)"', html) == [
        "https://a.example/_x_/y_z",
        "https://b.example",
        "https://c.example/i.png",
    ]


pieces = st.sampled_from(
    [
        *(
            "@",
            "owner",
            "&#64;",
            "&commat;",
            "fixes",
            "Closes:",
            "#1",
            "a/b#1",
            "https://a.example/1",
            "/close",
            "/",
        ),
        *(
            "![",
            "[",
            "](",
            ")",
            "]",
            "!",
            "<img src=x>",
            "<!--",
            "-->",
            "<",
            ">",
            "`",
            "```",
            "mermaid",
            "\\",
        ),
        *("*", "_", "~~", "|", "- ", "> ", "# ", " ", "    ", "\n", "\n\n", "\r", "\n|-|\n", "javascript:x"),
    ]
)


@settings(max_examples=1000)
@given(st.lists(pieces, max_size=12).map("".join))
def test_nothing_mentions_closes_loads_hides_or_commands(text):
    posted = safe_markdown(text)
    html = READER.render(f"{posted}\n\nSigned")
    assert html.endswith("<p>Signed</p>\n") and not re.search(
        '<img|<!--|language-mermaid|href="(?!https?:)', html
    )
    outside_code = re.sub(r"<code.*?</code>|href=\".*?\"", "", html, flags=re.DOTALL)
    assert not re.search(r"(?<![A-Za-z0-9])@\w", outside_code)
    prose = re.sub(r"(?s)(?<![\\`])(`+)(?!`).*?(?<!`)\1(?!`)", "code", posted.replace("\\\\", ""))
    assert not re.search(r"(?im)^\s*/close(\s|$)|\b(fixes|closes):?\s+(a/b#1|#1|https:)", prose)
    assert "\0" not in posted


@pytest.mark.parametrize(
    "text",
    [
        "```suggestion\n\tresolve('https://example.com/cart')  \n```",
        "```suggestion\n```",
        "```\n/close\n// fixes #1, @owner\n\n::before {}\n##[group] \\[masked\\]\n```",
        "````Markdown\n```\ncloses #2\n```\n````",
        "Call `resolve('https://example.com/cart')` or `::close(#1)`, not `` a`b `` or `  c  `.",
        "- Try\n  ```sh\n  /init fix #1\n  \tmake\n  ```",
        "> ```\n> fixes #1\n> ```",
        "## Why `a  = fix(#1)` fails",
        "| a |\n| --- |\n| `fix(#1)` |",
    ],
)
def test_code_is_posted_unchanged(text):
    assert safe_markdown(text) == text


def test_an_indented_block_is_code_too():
    assert safe_markdown("    fixes #1\n      more") == "```\nfixes #1\n  more\n```"


def test_prose_beside_code_is_still_defused():
    posted = safe_markdown("`fixes #1` fixes #1\n\n```\n/close\n```\n/close, closes `#2`")
    assert posted == "`fixes #1` f\u200bixes #1\n\n```\n/close\n```\n\n\u200b/close, c\u200bloses `#2`"
