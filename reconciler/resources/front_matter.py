"""The block between `---` lines that starts an agent's or a skill's Markdown file.

It looks like YAML, but real ones often are not: `description: Use it when: ...`. So each key is read by
itself.
"""

import re
from typing import NamedTuple

_BLOCK = re.compile(r"---[ \t]*\n(.{0,16000}?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_ENTRY = re.compile(r"^([A-Za-z][\w-]*):(.*(?:\n(?:[ \t-].*)?$)*)", re.MULTILINE)
_ITEM = re.compile(r"[^\s,\[\]'\"(]+(?:\([^)]*\))?")
_COMMENT = re.compile(r"\s#.*")


class FrontMatter(NamedTuple):
    fields: dict[str, str]
    body: str

    def text(self, key: str) -> str:
        words = " ".join(re.sub(r"^\s*[|>][+-]?\s*\n", "", self.fields.get(key, "")).split())
        return words[1:-1] if len(words) > 1 and words[0] == words[-1] in "'\"" else words

    def names(self, key: str) -> list[str] | None:
        """With commas between, or as a YAML list. None if the key is absent or has no value."""
        written = _COMMENT.sub("", self.fields.get(key, ""))
        return [item for item in _ITEM.findall(written) if item != "-"] if written.strip() else None


def front_matter(text: str) -> FrontMatter:
    block = _BLOCK.match(text)
    return (
        FrontMatter(dict(_ENTRY.findall(block[1])), text[block.end() :].strip())
        if block
        else FrontMatter({}, text)
    )
