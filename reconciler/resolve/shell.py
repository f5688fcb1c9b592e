"""What a shell command would run, as far as can be told without running it.

Wherever the parser might read a command otherwise than bash does, the command counts as unreadable.
"""

import re
import shlex
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from reconciler.resolve.command_options import UNKNOWN, Words, covers_each_word, fits_around_options
from reconciler.resolve.patterns import any_of, could_fit

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LONGEST_COMMAND = 100_000
# A space within a word, so that the one word "ls -l" is not taken for two.
_INNER_SPACE = "\x01"
# Control characters, which the parser takes for spaces, and a line that is continued within a word.
_MISREAD = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|(?<![ \t])\\\n")
_BETWEEN_WORDS = re.compile(rb"(?:[ \t]|\\\n)*")
_BETWEEN_COMMANDS = re.compile(rb"(?:\s|\\\n)*")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|.""", re.DOTALL)
_JOINERS = frozenset({"program", "list", "pipeline", "subshell", "compound_statement", "negated_command"})
_WORDS = frozenset(
    {"command_name", "word", "number", "string", "string_content", "raw_string", "concatenation"}
)
_PLAIN = (
    _JOINERS | _WORDS | {"command", "comment", "redirected_statement", "file_redirect", "file_descriptor"}
)
_COMMANDS = frozenset({"command", "declaration_command", "unset_command", "test_command"})
_NOT_WORDS = frozenset({"variable_assignment", "file_redirect", "herestring_redirect", "heredoc_redirect"})
_NO_FILE = re.compile(rb"\d?(?:[<>]&[ \t]*(?:\d|-)|(?:>>?|&>>?|<)[ \t]*/dev/null)")
# Programs that run the command in their arguments, and words of bash's that the parser takes for programs.
_RUNNERS = frozenset(
    {"!", "builtin", "command", "coproc", "doas", "env", "exec", "flock", "ionice", "nice", "nohup"}
    | {"setsid", "stdbuf", "sudo", "time", "timeout", "watch", "xargs"}
)
# After `!` or `time`, the parser takes these for programs.
_RESERVED = frozenset(
    {"{", "}", "case", "do", "done", "elif", "else", "esac", "fi", "for", "if", "then", "while"}
)
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
# As in "$HOME/bin/tool".
_PROGRAM_IN_A_FOLDER = re.compile(rb'^"?\$(?:\w+|\{\w+\})"?[\w./-]*(/[\w.+-]+)"?$')
_SHELLS = frozenset({"bash", "dash", "ksh", "sh", "zsh"})
_MOST_WORDS_SKIPPED, _MOST_NESTED, _MOST_READINGS = 30, 12, 500
# A here-document whose delimiter is quoted, so that bash expands nothing in it, and the rest of its line.
_LITERAL_DOCUMENT = re.compile(
    r"""<<(?P<dash>-?)[ \t]*(?P<quote>['"])(?P<delimiter>[\w-]+)(?P=quote)(?=[ \t\n])"""
    r"""(?P<rest>(?:[^\n'"\\`$()<#]|'[^'\n]*'|"[^"\n\\`$]*")*)\n"""
)
_OPENS_A_MESSAGE, _CLOSES_A_MESSAGE = re.compile(r'(?<=[ =])"\$\(cat +$'), re.compile(r'\n[ \t]*\)"')
_MOST_DOCUMENTS = 5


class _Unreadable(Exception):
    pass


class _Parsed(NamedTuple):
    commands: list[Words]
    plain: bool
    """Whether it has no substitution, assignment, loop or redirection to a file."""
    first_document: tuple[str, str] | None
    """The text before its first here-document, and the text from there on."""


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _unquoted(word: str) -> str:
    """The word as the program gets it, up to the first part that bash works out."""
    known = ""
    for piece in _QUOTED.findall(word):
        if piece[0] == '"' and len(piece) > 1:
            for part in re.findall(r'\\[$`"\\\n]|.', piece[1:-1], re.DOTALL):
                if part in "$`":
                    return known + UNKNOWN
                known += "" if part == "\\\n" else part[-1]
        elif len(piece) > 1:
            known += piece[1:-1] if piece[0] == "'" else piece[1].strip("\n")
        elif piece in "$`<>(" or (piece == "{" and re.search(r"\{.*(,|\.\.).*\}", word[:1000], re.DOTALL)):
            return known + UNKNOWN
        elif piece in " \t\n;&|)'\"\\":
            raise _Unreadable
        else:
            known += piece
    return known


def _words(command: "Node", source: bytes) -> Words:
    """Touching nodes are one word. The words after a redirection are the command's too."""
    nodes = [child for child in command.children if child.type not in _NOT_WORDS or command.type != "command"]
    spans = [(part.start_byte, part.end_byte) for part in nodes]
    for part in _around_redirections(command):
        spans += [
            (after.start_byte, after.end_byte) for after in part.children_by_field_name("destination")[1:]
        ]
        spans += [(after.start_byte, after.end_byte) for after in part.children_by_field_name("argument")]
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    if command.type == "test_command":
        return tuple(source[command.start_byte : command.end_byte].decode(errors="replace").split())
    words = tuple(_unquoted(source[start:end].decode(errors="replace")) for start, end in joined)
    if words and words[0] in _RESERVED:
        raise _Unreadable
    if words and UNKNOWN in words[0] and (named := _PROGRAM_IN_A_FOLDER.search(source[slice(*joined[0])])):
        return (named[1].decode(), *words[1:])
    # A glob in the place of the program could name any.
    return (UNKNOWN,) if words and re.search(r"[*?]|\[.*\]", words[0]) else words


def _around_redirections(command: "Node") -> Iterator["Node"]:
    """Its own, and those that the parser gives to the pipeline or list that it ends."""
    yield from (child for child in command.children if child.type in _NOT_WORDS)
    node = command
    while (parent := node.parent) and (
        parent.type == "redirected_statement" or parent.end_byte == node.end_byte
    ):
        if parent.type == "redirected_statement":
            yield from (child for child in parent.children if child.start_byte >= node.end_byte)
        node = parent


def _check_gaps(node: "Node", source: bytes) -> None:
    """Nothing but space lies between a node's parts, and a simple command does not span lines."""
    if node.type in _JOINERS or node.type in ("command", "redirected_statement", "file_redirect"):
        space = _BETWEEN_COMMANDS if node.type in _JOINERS else _BETWEEN_WORDS
        start, end = (0, len(source)) if node.type == "program" else (node.start_byte, node.end_byte)
        edges = [
            start,
            *(edge for child in node.children for edge in (child.start_byte, child.end_byte)),
            end,
        ]
        if not all(space.fullmatch(source, *gap) for gap in zip(edges[::2], edges[1::2], strict=True)):
            raise _Unreadable
    if node.type == "comment" and node.start_byte and source[node.start_byte - 1] not in b" \t\n;":
        raise _Unreadable


def _hides_a_command(node: "Node") -> bool:
    """The parser does not look for backquotes in a here-document or in `${...}`, nor at nested ones."""
    if node.type == "heredoc_body" and node.parent:
        quoted = any(
            sibling.type == "heredoc_start" and re.search(r"""['"\\]""", _text(sibling))
            for sibling in node.parent.children
        )
        return not quoted and bool(re.search(r"`|\$\(", _text(node)))
    if node.type == "command_substitution":
        text = _text(node).lstrip()
        return text.startswith("`") and bool(re.search(r"[`\\]", text[1:-1]))
    return node.type == "expansion" and bool(re.search(r"`|[$<>]\(", _text(node)))


def _parse(text: str) -> _Parsed:
    from tree_sitter import Parser

    if len(text) > LONGEST_COMMAND or _MISREAD.search(text):
        raise _Unreadable
    # The parser loses the dash of `python - <<EOF`.
    source = re.sub(r"(?<=[ \t])-(?=[ \t]+<<)", r"\\-", text).encode(errors="replace")
    waiting = [Parser(_bash()).parse(source).root_node]
    if waiting[0].has_error:
        raise _Unreadable
    commands, plain = [], not re.search(r"\}[<>]", text)  # As in `{fd}>&1`, which assigns to fd.
    documents = []
    while waiting:
        node = waiting.pop()
        if node.type == "heredoc_redirect":
            documents.append(node.start_byte)
        _check_gaps(node, source)
        if _hides_a_command(node):
            raise _Unreadable
        if node.type in _COMMANDS:
            commands.append(_words(node, source))
        plain &= node.type in _PLAIN and (node.type != "file_redirect" or _names_no_file(node, source))
        plain &= node.type != "compound_statement" or node.children[0].type == "{"
        waiting += node.named_children
    plain &= not any(UNKNOWN in word for words in commands for word in words)
    at = min(documents, default=None)
    return _Parsed(commands, plain, None if at is None else (source[:at].decode(), source[at:].decode()))


def _document_as_argument(before: str, text: str) -> str:
    """A here-document of plain text gives a program no more than another argument would."""
    opening = _LITERAL_DOCUMENT.match(text)
    if not opening:
        raise _Unreadable
    # The parser is lax about where a document ends, so bash's own rule is applied here.
    rest, indent = text[opening.end() :], r"\t*" if opening["dash"] else ""
    end = re.search(rf"^{indent}{opening['delimiter']}$", rest, re.MULTILINE)
    if not end:
        raise _Unreadable
    body, after = rest[: end.start()], rest[end.end() :]
    opens, closes = _OPENS_A_MESSAGE.search(before), _CLOSES_A_MESSAGE.match(after)
    if not (opens and closes and not opening["rest"].strip()):
        return f"{before} '<<' {opening['rest']}{after}"
    # As in `-m "$(cat <<'END' ...)"`. There, some versions of bash end the document at a parenthesis.
    if opening["delimiter"] in body or (")" in body and re.search('["$`]', body)):
        raise _Unreadable
    start = before[: opens.start()]
    _parse(start + "''")  # It is unreadable if that quote closes a string, and opens none.
    return start + shlex.quote(body.rstrip("\n")) + after[closes.end() :]


def _without_documents(parsed: _Parsed) -> _Parsed:
    for _ in range(_MOST_DOCUMENTS):
        if parsed.first_document:
            parsed = _parse(_document_as_argument(*parsed.first_document))
    return parsed


def _names_no_file(redirect: "Node", source: bytes) -> bool:
    targets = redirect.children_by_field_name("destination")
    return bool(
        _NO_FILE.fullmatch(source, redirect.start_byte, (targets[0] if targets else redirect).end_byte)
    )


def _within(words: Words, depth: int = 0) -> Iterator[Words]:
    """The command, and those that it plainly runs, as `sudo`, `xargs` and `sh -c` do."""
    if not words or depth > _MOST_NESTED:
        yield (UNKNOWN,)
        return
    for command in _candidates(words):
        first, *rest = command
        yield from (command, (_program(first), *rest))
        for inner in _run_by(_program(first), rest):
            yield from _within(inner, depth + 1)


def _at_most(commands: Iterator[Words]) -> list[Words]:
    """Programs that run programs can multiply the readings without end."""
    if len(found := list(islice(commands, _MOST_READINGS))) == _MOST_READINGS:
        raise _Unreadable
    return found


def _candidates(words: Words) -> Iterator[Words]:
    """After a program that runs another, any word might begin that one, since we do not know its options."""
    yield words
    if _program(words[0]) == "find":
        yield from (words[at + 1 :] for at, word in enumerate(words[:-1]) if word in _FIND_RUNS)
    expected = True
    for at in range(1, min(len(words), _MOST_WORDS_SKIPPED)) if _program(words[0]) in _RUNNERS else ():
        word, is_last = words[at], at == len(words) - 1
        if re.match(r"-|\w+=|[\d.]+[smhd]?$", word):
            continue
        # Past the likely program, a variable or a shell's bare name is far more often an argument.
        if expected or not (UNKNOWN in word or (is_last and _program(word) in _SHELLS)):
            yield words[at:]
        expected = _program(word) in _RUNNERS or (expected and words[at - 1].startswith("-"))


def _run_by(program: str, arguments: list[str]) -> list[Words]:
    """What a shell or git is told to run."""
    script = None
    if program == "git" and arguments and arguments[0].startswith("-"):
        return [("git", *arguments[1 + (arguments[0] in _GIT_OPTIONS_WITH_A_VALUE) :])]
    if program == "eval":
        script = " ".join(arguments)
    elif program == "trap":
        script = next((word for word in arguments if not word.startswith("-")), None)
    elif program in (*_SHELLS, "source", ".") and not {"--version", "--help"}.intersection(arguments[:1]):
        flag = next((at for at, word in enumerate(arguments) if re.fullmatch("-[a-z]*c[a-z]*", word)), None)
        start = next(
            (at for at in range(flag or 0, len(arguments)) if not arguments[at].startswith("-")), None
        )
        if start is not None and flag is None:
            return [] if UNKNOWN in arguments[start] else [tuple(arguments[start:])]
        script = UNKNOWN if start is None else arguments[start]
    return [] if script is None else [()] if UNKNOWN in script else _parse(script).commands


def _program(word: str) -> str:
    return UNKNOWN if UNKNOWN in word else word.rpartition("/")[2]


@lru_cache(maxsize=4096)
def _spaced(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """A pattern's own quotes group words, as in a command."""

    def unquoted(piece: str) -> str:
        return piece[1:-1].replace(" ", _INNER_SPACE) if len(piece) > 1 and piece[0] != "\\" else piece

    return tuple("".join(map(unquoted, _QUOTED.findall(" ".join(pattern.split())))) for pattern in patterns)


@lru_cache(maxsize=4096)
def _flat(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(pattern.replace(_INNER_SPACE, " ") for pattern in _spaced(patterns))


@lru_cache(maxsize=4096)
def _in_words(patterns: tuple[str, ...]) -> tuple[Words, ...]:
    split = (pattern.split(" ") for pattern in _spaced(patterns))
    return tuple(tuple(word.replace(_INNER_SPACE, " ") for word in words) for words in split)


def covers_in_words(wide: str, narrow: str) -> bool:
    """As text, `rm -r*` covers `rm -rf *`. In words it does not, since only the second catches `rm -fr`."""
    return covers_each_word(*_in_words((wide, narrow)))


def _starts_with_git_option(words: Words) -> bool:
    return _program(words[0]) == "git" and len(words) > 1 and words[1].startswith("-")


class ShellCommand:
    def __init__(self, text: str) -> None:
        try:
            self._parsed: _Parsed | None = _parse(text)
        except _Unreadable:
            self._parsed = None

    @cached_property
    def _exact(self) -> list[str]:
        try:
            parsed = self._parsed and _without_documents(self._parsed)
        except _Unreadable:
            return []
        if not (parsed and parsed.plain):
            return []
        return [" ".join(word.replace(" ", _INNER_SPACE) for word in words) for words in parsed.commands]

    @cached_property
    def _readings(self) -> set[Words]:
        try:
            commands = self._parsed.commands if self._parsed else [()]
            return {inner for words in commands for inner in _at_most(_within(words))}
        except _Unreadable:
            return {(UNKNOWN,)}

    @cached_property
    def _possible(self) -> tuple[set[str], set[str]]:
        """The commands that it may run, and the starts of those that are known only in part."""
        texts = set(map(" ".join, self._readings))
        starts = {text.partition(UNKNOWN)[0] for text in texts if UNKNOWN in text}
        # What is unknown may also turn out to be nothing.
        return {text for text in texts if UNKNOWN not in text} | {start.rstrip() for start in starts}, starts

    def _fits_around_options(self, patterns: tuple[str, ...], *, doubt: bool) -> bool:
        # Git's own options are known, and another reading has the command without them.
        commands = [words for words in self._readings if not _starts_with_git_option(words)]
        return any(
            fits_around_options(pattern, words, doubt=doubt)
            for pattern in _in_words(patterns)
            for words in commands
        )

    def surely_runs(self, patterns: tuple[str, ...]) -> bool:
        as_written = any(map(any_of(_flat(patterns)), self._possible[0]))
        return as_written or self._fits_around_options(patterns, doubt=False)

    def may_run(self, patterns: tuple[str, ...]) -> bool:
        """Whether any simple command in it fits a pattern, or could."""
        texts, starts = self._possible
        return (
            any(map(any_of(_flat(patterns)), texts))
            or any(could_fit(pattern, start) for start in starts for pattern in _flat(patterns))
            or self._fits_around_options(patterns, doubt=True)
        )

    def runs_only(self, patterns: tuple[str, ...]) -> bool:
        """Whether it does nothing but run simple commands that each fit a pattern."""
        return bool(self._exact) and all(map(any_of(_spaced(patterns)), self._exact))
