"""A file as a model is shown it, and the way back.

Read shows no line ends and no byte order mark, and shows each byte that is not UTF-8 as U+FFFD. So a model
cannot type those, and a change keeps them from the file.
"""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from reconciler.masking import MASK
from reconciler.runtime.agent.tool import ToolError
from reconciler.text import shorten

LONGEST_LINE = 2000
_BOM, _UNKNOWN = "\ufeff", "\ufffd"
_STRAY = re.compile("[\udc80-\udcff]")
_SHOWN_AS_UNKNOWN = re.compile("[\udc80-\udcff\ufffd]")


def split_lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _bare(line: str) -> str:
    return line.removesuffix("\n").removesuffix("\r") if line.endswith("\n") else line


def shown_line(line: str, mask: Callable[[str], str]) -> str:
    return shorten(_STRAY.sub(_UNKNOWN, mask(line.removeprefix(_BOM))), LONGEST_LINE)


def where_shown(typed: str) -> re.Pattern[str]:
    """Finds the text that Read shows as this."""
    special = {"\r\n": "\r\n", "\n": r"\r?\n", _UNKNOWN: _SHOWN_AS_UNKNOWN.pattern}
    return re.compile(
        "".join(special.get(part) or re.escape(part) for part in re.split("(\r\n|\n|\ufffd)", typed))
    )


def _usual_end(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def replaced(old: str, typed: str, file: str) -> str:
    """What takes the place of `old`, a part of `file`: with its line ends and its stray bytes."""
    if _STRAY.search(file):
        typed = _with_stray_bytes(old, typed)
    ends = iter(re.findall(r"\r?\n", old))
    usual = _usual_end(old if "\n" in old else file)
    return typed if "\r\n" in typed else re.sub("\n", lambda _: next(ends, usual), typed)


def _in_place(old: str, typed: str) -> bool:
    """Whether the words that hold stray bytes are the same, in the same order, and tell those bytes apart."""
    words = re.findall(r"[\w\udc80-\udcff\ufffd]+", old)
    marked = [word for word in words if _SHOWN_AS_UNKNOWN.search(word)]
    shown = [_STRAY.sub(_UNKNOWN, word) for word in marked]
    same = shown == [word for word in re.findall(r"[\w\ufffd]+", typed) if _UNKNOWN in word]
    return same and (len(set(shown)) == len(set(marked)) or "\n" not in old.strip())


def _with_stray_bytes(old: str, typed: str) -> str:
    known = _SHOWN_AS_UNKNOWN.findall(old)
    foreign = {char for char in typed if not char.isascii()} - {*old, _UNKNOWN}
    # Bytes that differ all look alike, so they can be put back only if they cannot have changed places.
    movable = len(set(known)) > 1 and _UNKNOWN in typed and not _in_place(old, typed)
    if foreign or movable or typed.count(_UNKNOWN) not in (0, len(known)):
        raise ToolError(
            "this file is not UTF-8, and Read shows each byte "
            f"that is not as {_UNKNOWN}. New text must be ASCII, "
            "and keep those as they are. Use Edit on the ASCII parts"
        )
    bytes_in_order = iter(known)
    return re.sub(_UNKNOWN, lambda _: next(bytes_in_order), typed)


def keep_unchanged(file: str, typed: str, mask: Callable[[str], str]) -> str:
    """A line that reads as it did keeps its bytes, even one that Read had cut or masked."""
    old, new = split_lines(file), split_lines(typed)
    seen = [shown_line(_bare(line), mask) for line in old]
    if seen == list(map(_bare, new)) and "\r\n" not in typed and file.endswith("\n") != typed.endswith("\n"):
        # With nothing else changed, the final newline is what is meant.
        return file + _usual_end(file) if typed.endswith("\n") else _bare(file)
    result = []
    for kind, start, end, first, last in SequenceMatcher(None, seen, list(map(_bare, new))).get_opcodes():
        before, after = "".join(old[start:end]), "".join(new[first:last])
        if kind == "equal" and "\r\n" not in typed:
            # The last line may have had no end, and may no longer be the last.
            result.append(before if before.endswith("\n") or last == len(new) else before + _usual_end(file))
        else:
            _refuse_loss(old[start:end], seen[start:end], after)
            result.append(replaced(before.removeprefix(_BOM), after, file))
    text = "".join(result)
    return _BOM + text.replace(_BOM, "", text.startswith(_BOM)) if file.startswith(_BOM) and text else text


def _refuse_loss(old: list[str], seen: list[str], typed: str) -> None:
    for line, as_seen in zip(old, seen, strict=True):
        was_masked = MASK in as_seen and MASK not in line and MASK in typed
        if was_masked or (len(_bare(line)) > LONGEST_LINE and as_seen[-40:] in typed):
            raise ToolError(
                "Read showed a line that you changed only in part, and the rest would be lost. Use Edit"
            )
