"""A file's bytes as text for libyaml, and libyaml's complaints in plain words."""

import re

import yaml

from reconciler.diagnostics import Diagnostic, GeeError, Location
from reconciler.manifest.limits import MAX_NESTING
from reconciler.manifest.nodes import located

TOO_DEEP = f"values are nested more than {MAX_NESTING} deep", "flatten them"
_ESCAPES = re.compile(r"\\\\|\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", re.IGNORECASE)
# In a file that fails to parse, these are the likely cause, wherever the parser gave up.
_CAUSES = (
    (r"^<{7} ", "this file has a merge conflict", "resolve it, and remove the markers"),
    (r"^```", "this is a Markdown code fence", "remove the fences around the YAML"),
    (r"^[ -]*\w+:\xa0", "a no-break space follows this key", "retype the space after the colon"),
)


def _place(name: str, text_before: str) -> Location:
    return Location(name, text_before.count("\n") + 1, len(text_before) - text_before.rfind("\n"))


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
    # This comes with text pasted from a web page, and YAML would take it for part of a key.
    if (end := text.find("\n\xa0")) >= 0:
        place = _place(name, text[: end + 1])
        raise GeeError("this line is indented with a no-break space", "retype the indentation", place)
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
    line = "".join(text.split("\n")[mark.line : mark.line + 1])
    if "\t" in line[: mark.column + 1]:
        return Diagnostic("YAML does not allow a tab here", "indent with spaces", located(mark))
    begun = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    remedy = "check the indentation and brackets, and quote text that holds ': ' or starts with a symbol"
    return Diagnostic(f"invalid YAML: {error.problem}{begun}", remedy, located(mark))
