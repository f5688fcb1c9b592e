"""Unquoted text that is valid YAML, but not what the person who typed or pasted it saw."""

import re
from collections.abc import Callable
from typing import Any

from yaml.events import ScalarEvent

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.manifest.nodes import located
from reconciler.manifest.syntax import ODD_SPACE, ODD_SPACE_FAULT, lines_of

CURLY_QUOTES = "\u201c\u2018\u201e", "\u201d\u2019\u201c"
_WORTH_A_LOOK = re.compile(rf"{ODD_SPACE}|[{CURLY_QUOTES[0]}]").search
_TAG_LIKE = re.compile(r" #\w")
_SPACE_AS_SYNTAX = re.compile(rf"(-|[\w./-]+:)?{ODD_SPACE}").match
_SPACE_AT_END = re.compile(rf"{ODD_SPACE}$").search
_CURLY_QUOTED = re.compile("[{0}][^{0}]*[{1}]".format(*CURLY_QUOTES)).fullmatch


def watched(next_event: Callable[[], Any], text: str, problems: list[Diagnostic]) -> Callable[[], Any]:
    """The same events, checked on their way if the text could hold a pitfall."""
    if not (_TAG_LIKE.search(text) or (not text.isascii() and _WORTH_A_LOOK(text))):
        return next_event
    lines = lines_of(text)

    def checked() -> Any:
        event = next_event()
        if type(event) is ScalarEvent and event.value and not event.style:
            end: Any = event.end_mark
            if pitfall := _pitfall(event, lines[end.line][end.column : end.column + 3]):
                problems.append(pitfall)
        return event

    return checked


def _pitfall(event: Any, after: str) -> Diagnostic | None:
    text = event.value
    if _SPACE_AS_SYNTAX(text) or (after.startswith(":") and _SPACE_AT_END(text)):
        raise GeeError(*ODD_SPACE_FAULT, located(event.start_mark))
    if _CURLY_QUOTED(text):
        message = "YAML takes curly quotes for part of the text"
        return Diagnostic(message, 'write straight ones: "..."', located(event.start_mark), "warning")
    # After one word, `#note` is most likely a comment. In a sentence it is a channel or a ticket.
    if _TAG_LIKE.match(after) and (after[2].isdigit() or re.search("[a-zA-Z] [a-zA-Z]", text)):
        remedy = "put the whole text in quotes or, if this is a comment, a space after the #"
        return Diagnostic("YAML drops this text from the # on", remedy, located(event.end_mark), "warning")
    return None
