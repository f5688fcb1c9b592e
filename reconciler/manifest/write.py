"""Resources as tidy YAML, for `import`, `generate` and `get -o yaml`."""

import io
import re
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

_WORD = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


def _styled(value: Any) -> Any:
    if isinstance(value, dict):
        return {_styled_text(key, block=False): _styled(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = CommentedSeq(map(_styled, value))
        words = all(isinstance(item, str) and _WORD.fullmatch(item) for item in value)
        if words and len(", ".join(value)) < 60:
            items.fa.set_flow_style()
        return items
    return _styled_text(value, block=True) if isinstance(value, str) else value


def _styled_text(text: str, *, block: bool) -> Any:
    if text == "<<" or not text.replace("\n", "").isprintable():
        return DoubleQuotedScalarString(text)
    if "\n" not in text:
        return text
    # A block cannot hold leading blank space as it is.
    return LiteralScalarString(text) if block and not text[0].isspace() else DoubleQuotedScalarString(text)


def to_yaml(documents: Iterable[dict[str, Any]]) -> str:
    """Documents that read back as the same values, with text of several lines as blocks."""
    writer = YAML()
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.width = 2**30
    stream = io.StringIO()
    writer.dump_all([_styled(document) for document in documents], stream)
    return stream.getvalue()
