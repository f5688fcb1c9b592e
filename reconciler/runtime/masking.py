"""Hiding secrets in JSON values, such as a conversation or an entry in the audit trail."""

from collections.abc import Callable
from typing import Any

# A database's user may well be called "user", and a conversation must survive that.
_FRAME = frozenset({"role", "type", "id", "tool_use_id", "name"})


def masked(value: Any, mask: Callable[[str], str], *, ours: bool = True) -> Any:
    """Keys and framing are left alone where they are ours, which is everywhere but in a tool's input."""
    if isinstance(value, list | tuple):
        return [masked(item, mask, ours=ours) for item in value]
    if not isinstance(value, dict):
        return mask(value) if isinstance(value, str) else value
    if not ours:
        return {mask(key): masked(item, mask, ours=False) for key, item in value.items()}
    return {
        key: item if key in _FRAME and isinstance(item, str) else masked(item, mask, ours=key != "input")
        for key, item in value.items()
    }
