"""A model's Markdown, made fit to post: it reads as written, but cannot act.

It is parsed and written out again, so that only what we know gets through. It cannot mention anyone, close an
issue, load an image, hide text in HTML, or begin a line with a bot's /command. Code keeps its characters,
since people copy it and accept it as a suggestion.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode as Node

from reconciler.markdown import code_block, code_span
from reconciler.text import prose, shorten, unhidden, visible, visible_lines

LONGEST_TEXT = 20_000
_GAP = "\u200b"  # A space of no width: people read past it, and a forge does not.
_CODE = "\0"  # It stands on each side of code until the prose is defused. No parsed text can hold one.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\w)")
_CLOSING = re.compile(
    r"(?i)(?<![a-z])(clos|fix|resolv|reopen)(?=(?:e[sd]?|s|ed|ing)?[\W_]{1,12}?(?:[\w./-]*\\?[#!]\d|GH-\d|https?:))"
)
_COMMAND = re.compile(r"^([ \t]*)(?=/[A-Za-z][\w-]*(?![\w/-]|\.\w))", re.MULTILINE)
_IN_URL = r"[^\s<>`|\"\[\]\\()]"
_URL = re.compile(rf"(https?://(?:{_IN_URL}|\({_IN_URL}*\))+(?<![.,:;!?'*_]))")
_SPECIAL = re.compile(r"[\\`*\[\]<&|~$]|(?<![^\W_])_|_(?![^\W_])")
_STARTS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)(?:#(?!\d)|[>+=-]))", re.MULTILINE)
_TICK_BOX = re.compile(r"^\\\[([ xX])\\\] ")
# It needs no escapes where it cannot become a link, and people search for it.
_MASK = re.compile(r"\\\[masked\\\](?![(\[:])")
# A forge draws these, and a drawing can hold a link or an image.
_DRAWN = ("mermaid", "geojson", "topojson", "stl", "math")
_STYLES = {"strong": "**", "em": "*", "s": "~~"}


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 20}).enable(["table", "strikethrough"])
    parser.inline.ruler.after("text", "rest_of_url", _rest_of_url)
    return parser


def _rest_of_url(state: StateInline, silent: bool) -> bool:
    """As on a forge, the underscores of https://example.com/__init__.py are no emphasis."""
    scheme = re.search("https?$", state.pending[-5:])
    found = scheme and not silent and _URL.match(state.src, state.pos - len(scheme[0]), state.posMax)
    if found:
        state.pending += state.src[state.pos : found.end()]
        state.pos = found.end()
    return bool(found)


def safe_title(title: str) -> str:
    return _inert(_MENTION.sub(f"@{_GAP}", shorten(visible(" ".join(title.split())), 200)))


def safe_markdown(text: str) -> str:
    lines = prose(text).rstrip().split("\n")
    source = shorten("\n".join(map(unhidden, lines)), LONGEST_TEXT)
    written = _inert(_blocks(Node(_parser().parse(source)).children))
    fits = len(written) <= 2 * LONGEST_TEXT and _is_harmless(written)
    return written if fits else _inert(code_block(source))


def _inert(marked: str) -> str:
    """With a gap in each closing keyword and before each command, except in code."""
    parts = marked.split(_CODE)
    parts[::2] = (_MASK.sub("[masked]", part) for part in parts[::2])
    text, ends = "".join(parts), list(accumulate(map(len, parts)))
    places = [found.start() + 1 for found in _CLOSING.finditer(text)]
    places += (found.end() for found in _COMMAND.finditer(text))
    in_prose = sorted(place for place in places if bisect_right(ends, place) % 2 == 0)
    return _GAP.join(text[start:end] for start, end in pairwise([0, *in_prose, len(text)]))


def _backticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _fenced(node: Node) -> str:
    named = re.match(r"[\w+#-]*", node.info.strip())
    language = named[0] if named else ""
    fence, code = _backticks(node.content, 3), node.content
    if code and not code.endswith("\n"):  # The text ended inside it.
        code += "\n"
    return (
        f"{_CODE}{fence}{'text' if language.lower().startswith(_DRAWN) else language}\n{code}{fence}{_CODE}"
    )


def _span(code: str) -> str:
    # A reader takes one space off each end, if both have one.
    padded = "`" in code or (code.strip(" ") and code[0] == code[-1] == " ")
    ticks, padding = _backticks(code, 1), " " if padded else ""
    return f"{_CODE}{ticks}{padding}{code}{padding}{ticks}{_CODE}"


def _is_harmless(written: str) -> bool:
    """A second reading, in case pieces that are each safe have joined into something else."""
    return not any(
        node.type in ("html_block", "html_inline", "image")
        or (node.type == "text" and _MENTION.search(node.content))
        for node in Node(_parser().parse(written)).walk()
    )


def _blocks(nodes: Iterable[Node], between: str = "\n\n") -> str:
    return between.join(filter(None, map(_block, nodes)))


def _block(node: Node) -> str:
    match node.type:
        case "paragraph":
            return _paragraph(_inline(node.children))
        case "heading":
            return "#" * int(node.tag[1]) + " " + _inline(node.children).replace("\n", " ").strip()
        case "blockquote":
            return "> " + _blocks(node.children).replace("\n", "\n> ")
        case "bullet_list" | "ordered_list":
            return "\n".join(_item(node, number) for number in range(len(node.children)))
        case "fence" | "code_block":
            return _fenced(node)
        case "table":
            rows = [[_cell(cell) for cell in row.children] for part in node.children for row in part.children]
            return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))
        case "hr":
            return "***"
    return _paragraph(_text(node.content))


def _paragraph(text: str) -> str:
    return _STARTS_A_BLOCK.sub(r"\1\\\2", "\n".join(line.strip() for line in text.strip().split("\n")))


def _item(holder: Node, number: int) -> str:
    mark = "- " if holder.type == "bullet_list" else f"{int(holder.attrs.get('start', 1)) + number}. "
    parts = holder.children[number].children
    body = _blocks(parts, "\n" if all(part.type != "paragraph" or part.hidden for part in parts) else "\n\n")
    return mark + _TICK_BOX.sub(r"[\1] ", body).replace("\n", "\n" + " " * len(mark))


def _cell(cell: Node) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", _inline(cell.children))


def _inline(nodes: Iterable[Node], linked: bool = False) -> str:
    written = ""
    for node in nodes:
        piece = _piece(node, linked)
        # Before a link, an exclamation mark would make it an image.
        written += _GAP * (written.endswith("!") and piece.startswith("[")) + piece
    return written


def _piece(node: Node, linked: bool) -> str:
    match node.type:
        case "inline":
            return _inline(node.children, linked)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return _span(node.content)
        case "strong" | "em" | "s":
            return _STYLES[node.type] + _inline(node.children, linked) + _STYLES[node.type]
        case "link" | "image":
            url, label = (
                str(node.attrs.get("href") or node.attrs.get("src") or ""),
                _inline(node.children, True),
            )
            if linked or not url:
                return label
            if not re.match("(?i)https?://", url):
                return f"{label} ({code_span(url)})"
            return _link(label, url)
    return _text(node.content, linked)


def _link(label: str, url: str) -> str:
    target = re.sub(r"[()<>\\|`\s]", lambda found: f"%{ord(found[0]):02X}", url)
    return f"[{label or _text(url, True)}]({target})"


def _text(text: str, linked: bool = False) -> str:
    """A bare URL becomes a link, since escaping would break it."""
    parts = [text] if linked else _URL.split(text)
    written = ""
    for at, part in enumerate(parts):
        if at % 2:
            written += _GAP * written.endswith("!") + _link("", part)
        else:
            written += _MENTION.sub(f"@{_GAP}", _SPECIAL.sub(r"\\\g<0>", visible_lines(part)))
    return written
