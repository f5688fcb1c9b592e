"""What is written on a Gee's own pull requests."""

from reconciler.forge.markup import safe_markdown
from reconciler.home.applied import AppliedGee
from reconciler.markdown import code_span
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.text import dollars, shorten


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
    return "\n\n".join(filter(None, [safe_markdown(text), "***", facts, advice]))


def update(marker: str, text: str, gee: AppliedGee, tip: str, activation_id: str, cost: float) -> str:
    facts = "\n".join([f"- Commit: {tip}", *_facts(gee, activation_id, cost)])
    return "\n\n".join(filter(None, [marker, safe_markdown(text), "***", facts]))
