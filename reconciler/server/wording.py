"""gee's messages for someone with no shell. A command becomes the page or the button that does the same."""

import re

from markupsafe import Markup

_NAME = r"([a-z0-9][a-z0-9.-]*)"  # The name of an objective's child has a dot.
# Each command, the words that stand for it, and the page that they lead to.
_IN_THE_CONSOLE = [
    (rf"gee run {_NAME}", "Run now", "/gees/{}"),
    (rf"gee resume {_NAME}", "Resume", "/gees/{}"),
    (r"gee resume --all", "Resume all", "/"),
    (rf"gee pause {_NAME}", "Pause", "/gees/{}"),
    (rf"gee cancel {_NAME}", "Cancel the run", "/gees/{}"),
    (rf"gee explain {_NAME}", "its Authority page", "/gees/{}/authority"),
    (rf"gee show {_NAME}", "the activation's page", "/activations/{}"),
    (rf"gee approve {_NAME}", "Approve", "/approvals/{}"),
    (rf"gee deny {_NAME}", "Deny", "/approvals/{}"),
    (rf"gee answer {_NAME} TEXT", "Answer", "/approvals/{}"),
    (r"gee deny ID", "Decline", "/approvals"),
    (rf"gee objective update {_NAME} --status open", "Reopen", "/objectives/{}"),
    (rf"gee objective list --parent {_NAME}", "its page", "/objectives/{}"),
    (r"gee objective(?: list)?", "the Objectives page", "/objectives"),
    (rf"gee rollout promote {_NAME}", "Promote", "/rollouts/{}"),
    (rf"gee rollout undo {_NAME}", "Undo", "/rollouts/{}"),
    (rf"gee rollout status {_NAME}", "its rollout", "/rollouts/{}"),
    (r"gee test --reports", "the Tests page", "/tests"),
    (r"gee memory list --held", "the page of held memories", "/memories"),
    (r"gee (?:activations|logs)", "the Activations page", "/activations"),
    (r"gee approvals", "the Approvals page", "/approvals"),
    (r"gee attention", "this list", "/attention"),
    (r"gee get teams", "the Teams page", "/teams"),
    (r"gee get gees", "the Gees page", "/gees"),
]
_CODE = re.compile(r"(?:\b([Rr]un) )?`([^`]+)`( on the host)?")
_FLAG = re.compile(r"(?<![\w-])--(since|until|month|status|priority|assign)\b")


def for_the_console(text: str) -> Markup:
    """Our messages put commands between backticks. The rest stays text."""
    parts, end = [], 0
    for found in _CODE.finditer(text):
        parts += [text[end : found.start()], _reworded(found)]
        end = found.end()
    return Markup().join([*parts, text[end:]])


def without_flags(text: str) -> str:
    """A page has fields of the same names."""
    parts = text.split("`")
    parts[::2] = (_FLAG.sub(r"\1", part) for part in parts[::2])
    return "`".join(parts)


def _reworded(found: re.Match[str]) -> Markup:
    verb, code, place = found.groups("")
    for command, words, page in _IN_THE_CONSOLE:
        if match := re.fullmatch(command, code):
            opening = {"run": "use ", "Run": "Use ", "": ""}[verb]
            return Markup('{}<a href="{}">{}</a>').format(opening, page.format(*match.groups()), words)
    if verb and code.startswith("gee "):
        ask = "Ask" if verb == "Run" else "ask"
        return Markup("{} whoever looks after the host to run <code>{}</code>").format(ask, code)
    return Markup("{}<code>{}</code>{}").format(verb and f"{verb} ", code, place)
