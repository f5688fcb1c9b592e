"""What an activation saves while it waits for approval."""

from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter

from reconciler.masking import Masker, masked
from reconciler.runtime.context.states import States
from reconciler.runtime.llm.conversation import Conversation, format_of, from_format_1

FORMAT = 2


@dataclass(frozen=True)
class Suspended:
    conversation: Conversation
    states: dict[str, Any]

    def without_secrets(self, mask: Masker) -> "Suspended":
        """The host that resumes it may know secrets that the one which saved it did not."""
        return TypeAdapter(Suspended).validate_python(masked(asdict(self), mask))


def suspended_form(conversation: Conversation, states: States, mask: Masker) -> dict[str, Any]:
    return {"format": FORMAT, **masked(asdict(Suspended(conversation, states.saved_form())), mask)}


def read_suspended(saved: dict[str, Any], activation_id: str) -> Suspended:
    if format_of(saved, FORMAT, f"activation {activation_id}") == 1:
        saved = _from_format_1(saved)
    return TypeAdapter(Suspended).validate_python(saved)


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    memo = saved["memo"]
    jobs = [
        job | {"conversation": from_format_1(job["conversation"])} for job in memo.get("continuation", ())
    ]
    states = {
        "files": {"paths": saved["files"]},
        "continuation": {"jobs": jobs},
        "session": {"chat": memo.get("chat_session")},
        "activity": {"up_to": memo.get("activity_logged_up_to", 0)},
        "pulls": {
            "answering": memo.get("answering_pull"),
            "objectives_at_start": memo.get("objectives_at_start", []),
        },
    }
    return {"conversation": from_format_1(saved["conversation"]), "states": states}
