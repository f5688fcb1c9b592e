"""A tool call in a few words."""

from typing import Any

from reconciler.text import shorten

_TELLING_FIELDS = (
    "file_path",
    "command",
    "args",
    "pattern",
    "objective",
    "type",
    "to",
    "reply_to",
    "status",
    "skill",
    "category",
    "title",
    "question",
    "port",
    "job_id",
)


def headline(tool: str, arguments: dict[str, Any]) -> str:
    telling = " ".join(str(arguments[field]) for field in _TELLING_FIELDS if arguments.get(field))
    if isinstance(tasks := arguments.get("tasks"), list):
        telling += ", ".join(str(task.get("agent")) for task in tasks if isinstance(task, dict))
    return shorten(" ".join(f"{tool} {telling}".split()), 120)
