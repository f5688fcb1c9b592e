"""Showing an approver a command or a diff."""


def indented(text: str) -> str:
    """Set off, so that no line of it can pass for one of ours. A carriage return stays, to be shown."""
    return "\n".join(f"  | {line}".replace("\r", "\\r") for line in text.rstrip("\n").split("\n"))
