"""A file's bytes as text for libyaml, and libyaml's complaints in plain words."""

import re

import yaml

from reconciler.diagnostics import Diagnostic, GeeError, Location
from reconciler.manifest.limits import MAX_NESTING
from reconciler.manifest.nodes import located

TOO_DEEP = f"values are nested more than {MAX_NESTING} deep", "flatten them"
_ESCAPES = re.compile(r"\\\\|\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", re.IGNORECASE)
# They come with text pasted from a web page or typed in another script, and YAML takes them for letters.
ODD_SPACE = "[\xa0\u2000-\u200a\u202f\u3000]"
ODD_SPACE_FAULT = "a no-break or wide space stands where YAML needs a plain one", "retype the spaces here"
# In a file that fails to parse, these are the likely cause, wherever the parser gave up.
_CAUSES = (
    (r"^<{7} ", "this file has a merge conflict", "resolve it, and remove the markers"),
    (r"^```", "this is a Markdown code fence", "remove the fences around the YAML"),
    ("[\x85\u2028\u2029]", "this is a Unicode line separator", "replace it with a plain line break"),
)
# These are at home in a block of text, so they count only on the line that failed, or the one above.
_CAUSES_NEARBY = (
    (rf"[ -]*(\w+:)?(?={ODD_SPACE})", *ODD_SPACE_FAULT),
    (" *[a-zA-Z_]+(?=\uff1a)", "this key ends in a full-width colon", "retype it as ': '"),
    (r" *[a-zA-Z_]+(?=:[^\s/])", "YAML needs a space after this colon", "add one"),
)


def _place(name: str, text_before: str) -> Location:
    return Location(name, text_before.count("\n") + 1, len(text_before) - text_before.rfind("\n"))


def lines_of(text: str) -> list[str]:
    """As libyaml counts them. It refuses the other characters that Python would split at."""
    return [*text.splitlines(), ""]


def decode(name: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = _place(name, error.object[: error.start].decode())
        raise GeeError("this file is not UTF-8 text", "save it again, as UTF-8", place) from None


def _join_surrogates(found: re.Match[str]) -> str:
    return bytes.fromhex(found[1] + found[2]).decode("utf-16-be") if found[1] else found[0]


def yaml_text(name: str, data: bytes) -> str:
    # Files joined by `cat` each keep their byte order mark.
    text = decode(name, data).replace("\n\ufeff", "\n")
    # JSON spells an emoji as two escapes, which libyaml refuses.
    return _ESCAPES.sub(_join_surrogates, text) if text.lstrip()[:1] in "{[" else text


def syntax_error(name: str, text: str, error: yaml.YAMLError) -> Diagnostic:
    """Never quotes the line: what failed to parse may be a file of secrets."""
    if isinstance(error, yaml.reader.ReaderError):
        place = _place(name, text.encode()[: error.position].decode(errors="ignore"))
        remedy = 'save the file as UTF-8, and write such a character as an escape in quotes, like "\\e"'
        return Diagnostic(f"YAML does not allow the character U+{error.character:04X}", remedy, place)
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    for pattern, message, remedy in _CAUSES:
        if cause := re.search(pattern, text, re.MULTILINE):
            return Diagnostic(message, remedy, _place(name, text[: cause.start()]))
    mark = error.problem_mark
    if "nesting depth" in str(error.problem):
        return Diagnostic(*TOO_DEEP, located(mark))
    *above, line = lines_of(text)[: mark.line + 1]
    if "\t" in line[: mark.column + 1]:
        return Diagnostic("YAML does not allow a tab here", "indent with spaces", located(mark))
    if error.context == "while scanning an alias" and error.context_mark:
        remedy = 'put a schedule or a glob in quotes, as in "*/5 * * * *"'
        return Diagnostic("YAML takes a leading * for an alias", remedy, located(error.context_mark))
    for number, near in ((mark.line, "".join(above[-1:])), (mark.line + 1, line)):
        for pattern, message, remedy in _CAUSES_NEARBY:
            if cause := re.match(pattern, near):
                return Diagnostic(message, remedy, Location(name, number, cause.end() + 1))
    begun = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    remedy = "check the indentation and brackets, and quote text that holds ': ' or starts with a symbol"
    return Diagnostic(f"invalid YAML: {error.problem}{begun}", remedy, located(mark))
