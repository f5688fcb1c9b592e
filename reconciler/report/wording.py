"""Plain words for the terms that are stored, and that JSON keeps."""

import re

_STEPS = {
    "priming": "preparing for the task",
    "reflection": "reflecting on the work",
    "distillation": "summing up its experience",
    "integration": "rewriting its subconscious",
}
_STEP_FIRST = re.compile(rf"^({'|'.join(_STEPS)})(?=[,:]| failed)")


def plain_reason(what: str) -> str:
    """A reason for a verdict on authority."""
    known = what.removesuffix(" (opaque)")
    return what if known == what else f"{known} (gee cannot judge its effect)"


def plain_purpose(purpose: str) -> str:
    """What a model call beside the Gee's work is for."""
    return _STEPS.get(purpose, purpose)


def plain_summary(kind: str, summary: str) -> str:
    """An entry of the audit trail. Other kinds may begin with a user's or a model's own words."""
    if kind not in ("model", "skipped", "warning"):
        return summary
    return _STEP_FIRST.sub(lambda step: _STEPS[step[1]], summary)
