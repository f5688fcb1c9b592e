"""The block between `---` lines that starts an agent's or a skill's Markdown file.

It looks like YAML, but real ones often are not: `description: Use it when: ...`. So each key is read by
itself.
"""

import re
from textwrap import dedent
from typing import NamedTuple

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_KEY = r"""["']?([A-Za-z][\w-]*)["']?[ \t]*:"""
# Between brackets, lines need no indent. One with a colon after its first word is still the next key.
_BRACKETS = r"""[ \t]*\[(?:(?!\n["']?[\w-]+["']?[ \t]*:)[^\]])*\]"""
_ENTRY = re.compile(rf"^{_KEY}((?:{_BRACKETS})?.*(?:\n(?:[ \t#\]-].*)?$)*)", re.MULTILINE)
_ITEM = re.compile(r"[^\s,\[\]'\"(]+(?:\([^)]*\))?")
_COMMENT = re.compile(r"\s#.*")


class FrontMatter(NamedTuple):
    fields: dict[str, str]
    body: str

    def _written(self, key: str) -> str:
        return re.sub(r"\n#.*", "", self.fields.get(_plain(key), ""))

    def text(self, key: str) -> str:
        words = " ".join(re.sub(r"^\s*[|>][+-]?\s*\n", "", self._written(key)).split())
        return words[1:-1] if len(words) > 1 and words[0] == words[-1] in "'\"" else words

    def names(self, key: str) -> list[str] | None:
        """With commas between, or as a YAML list. None if the key is absent or has no value."""
        written = _COMMENT.sub("", self._written(key))
        return [item for item in _ITEM.findall(written) if item != "-"] if written.strip() else None


def _plain(key: str) -> str:
    """A limit must bind whether it is written `disallowedTools` or `disallowed-tools`."""
    return re.sub("[-_]", "", key.lower())


def front_matter(text: str) -> FrontMatter:
    if not (block := _BLOCK.match(text)):
        return FrontMatter({}, text)
    fields = {_plain(key): value for key, value in _ENTRY.findall(dedent(block[1]))}
    return FrontMatter(fields, text[block.end() :].strip())
