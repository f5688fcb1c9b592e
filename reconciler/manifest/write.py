"""Resources as tidy YAML, for `import`, `generate`, `get -o yaml` and edits."""

import io
import json
import re
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from reconciler.manifest.yaml_pitfalls import CURLY_QUOTES
from reconciler.resources.base import Plain
from reconciler.text import visible_lines

_WORD = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
# A merge key, and what a reader of YAML 1.1 would take for a boolean or a number.
_MISREAD = re.compile(r"<<|y|n|yes|no|on|off|[-+]?[\d_.]+(:[\d.]+)+", re.IGNORECASE)
_RESOLVER = VersionedResolver()


class _Representer(RoundTripRepresenter):
    def represent_plain(self, text: Plain) -> ScalarNode:
        """As it was typed: 3.10 is not 3.1 to a field that takes text."""
        node: ScalarNode = self.represent_scalar(
            _RESOLVER.resolve(ScalarNode, text, (True, False)), str(text)
        )
        return node


_Representer.add_representer(Plain, _Representer.represent_plain)


def _styled(value: Any, *, block: bool = True) -> Any:
    if isinstance(value, dict):
        return {_styled_text(key, block=False): _styled(item, block=block) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = CommentedSeq(_styled(item, block=block) for item in value)
        words = all(isinstance(item, str) and _WORD.fullmatch(item) for item in value)
        if words and len(", ".join(value)) < 60:
            items.fa.set_flow_style()
        return items
    is_text = isinstance(value, str) and not isinstance(value, Plain)
    return _styled_text(value, block=block) if is_text else value


def _styled_text(text: str, *, block: bool) -> Any:
    if _MISREAD.fullmatch(text) or not text.replace("\n", "").isprintable() or visible_lines(text) != text:
        return DoubleQuotedScalarString(text)
    if "\n" not in text:
        return DoubleQuotedScalarString(text) if text.startswith(tuple(CURLY_QUOTES[0])) else text
    # A block cannot hold leading blank space as it is.
    return LiteralScalarString(text) if block and not text[0].isspace() else DoubleQuotedScalarString(text)


def _escaped(found: re.Match[str]) -> str:
    return found[0] if found[0].isprintable() else ascii(found[0])[1:-1]


def to_yaml(documents: Iterable[dict[str, Any]]) -> str:
    """Documents that read back as the same values, with text of several lines as blocks."""
    return _dumped([_styled(document) for document in documents])


def to_flow(value: Any) -> str:
    """On one line, as it can stand between brackets."""
    around = CommentedSeq([_styled(value, block=False)])
    around.fa.set_flow_style()
    return _dumped([around]).strip()[1:-1]


def to_json(value: Any) -> str:
    if isinstance(value, Plain):
        return str(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_json(key)}: {to_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_json, value)) + "]"
    return re.sub(
        "[^\0-\x7e]",
        lambda found: found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1],
        json.dumps(value, ensure_ascii=False),
    )


def _dumped(documents: list[Any]) -> str:
    writer = YAML()
    writer.Representer = _Representer
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.brace_single_entry_mapping_in_flow_sequence = True
    writer.width = 2**30
    stream = io.StringIO()
    writer.dump_all(documents, stream)
    # Both stand only inside double quotes, where an escape reads back as the same text.
    return re.sub("[^\0-\x7f]", _escaped, stream.getvalue()).replace("##[", "##\\x5b")
