"""What is written on the forge. A model's text is shown there, but can mention, link and hide nothing."""

import re
import textwrap

from reconciler.home.applied import AppliedGee
from reconciler.markdown import code_block, code_span
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.text import dollars, prose, shorten, visible, visible_lines

MARKER = "<!-- gee"
"""How each comment of ours starts."""
LONGEST_TEXT = 20_000
_WIDTH = 100


def safe_title(title: str) -> str:
    # A title cannot be fenced, so a space of no width keeps `@name` from being a mention.
    return re.sub(r"(?<!\w)@(?=\w)", "@\u200b", shorten(visible(" ".join(title.split())), 200))


def _quoted(text: str) -> str:
    """Wrapped, since a forge does not wrap a code block."""
    lines = prose(text.strip()).split("\n")
    wrapped = (textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False) for line in lines)
    # Cut as it will be shown, so that the forge's limit never takes the fence's end or the facts.
    return code_block(shorten(visible_lines("\n".join(wrapped)), LONGEST_TEXT)) if text.strip() else ""


def _facts(gee: AppliedGee, activation_id: str, cost: float) -> list[str]:
    return [
        f"- Gee: {code_span(gee.name)} ({code_span(gee.gee_id)})",
        f"- Cost: {dollars(cost)} so far, in activation {code_span(activation_id)}",
    ]


def description(
    text: str, gee: AppliedGee, objective: Objective | None, activation_id: str, cost: float
) -> str:
    about = "none"
    if objective:
        title = shorten(" ".join(objective.spec.title.split()), 200)
        about = f"{code_span(objective.name)}, {code_span(title)}. Merging this closes it."
    facts = "\n".join([f"- Objective: {about}", *_facts(gee, activation_id, cost)])
    advice = "An AI agent wrote this. A collaborator's comment wakes it; closing this ends the work."
    return "\n\n".join(filter(None, [_quoted(text), facts, advice]))


def update_marker(activation_id: str) -> str:
    return f"{MARKER}:update {activation_id} -->"


def update(text: str, gee: AppliedGee, tip: str, activation_id: str, cost: float) -> str:
    facts = "\n".join([f"- Commit: {tip}", *_facts(gee, activation_id, cost)])
    return "\n\n".join(filter(None, [update_marker(activation_id), _quoted(text), facts]))
