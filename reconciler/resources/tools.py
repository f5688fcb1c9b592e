"""The tool names that a permission list may hold, and what each does to the world."""

import re
from typing import Literal

from reconciler.resources.guardrails import Level

# Each tool that gee runs, in the order in which a model is offered them. A tool that keeps notes changes
# only the Gee's own records, so a semi-autonomous Gee uses it freely.
TOOLS: dict[str, Literal["reads", "keeps notes", "writes"]] = {
    "Read": "reads",
    "Write": "writes",
    "Edit": "writes",
    "MultiEdit": "writes",
    "Glob": "reads",
    "Grep": "reads",
    "Bash": "writes",
    "JobOutput": "reads",
    "JobList": "reads",
    "CheckPort": "reads",
    "WaitForPort": "reads",
    "KillPort": "writes",
    "Git": "writes",
    "OpenPullRequest": "writes",
    "ReadForge": "reads",
    "Comment": "writes",
    "Label": "writes",
    "Review": "writes",
    "CreateIssue": "writes",
    "UpdateObjective": "keeps notes",
    "SendMessage": "writes",
    "SendNotification": "writes",
    "RequestAuthority": "writes",
    "AskUserQuestion": "reads",
    "Remember": "keeps notes",
    "UpdateLedger": "keeps notes",
    "Skill": "reads",
    "Task": "reads",
}
OUR_TOOLS = frozenset(TOOLS)
SANDBOX_TOOLS = frozenset(list(TOOLS)[: list(TOOLS).index("Git") + 1])
"""They come first, and are described alike to every Gee."""
WRITING_TOOLS = frozenset(name for name, effect in TOOLS.items() if effect == "writes")
HARMLESS_TOOLS = OUR_TOOLS - WRITING_TOOLS
QUESTION_TOOL = "AskUserQuestion"
"""Each call of it waits as an approval does, and its result is the person's answer."""
ForgeGrant = Literal["read", "comment", "label", "review", "create_issue"]
# The entry of `forge` that grants each, and the one of `forge_writes` that limits it.
FORGE_TOOLS: dict[str, tuple[ForgeGrant, str | None]] = {
    "ReadForge": ("read", None),
    "Comment": ("comment", "comments"),
    "Label": ("label", "labels"),
    "Review": ("review", "reviews"),
    "CreateIssue": ("create_issue", "issues"),
}
# What the patterns of a call rule test, for these. For any other tool, the rule names an `argument`.
COMMAND_TOOLS = frozenset({"Bash", "Git"})
EDITING_TOOLS = frozenset({"Write", "Edit", "MultiEdit"})
FILE_TOOLS = EDITING_TOOLS | {"Read", "Glob", "Grep"}
GEE_CODE_ONLY_TOOLS = frozenset(
    {"InsertLines", "ReplaceLines", "CreateAgent", "DeleteAgent", "InitSkill"}
    | {"SyncSkill", "RunSkillScript", "CreateMCPServer", "DeleteMCPServer"}
)
KNOWN_TOOLS = OUR_TOOLS | GEE_CODE_ONLY_TOOLS

_MCP_TOOL = re.compile(r"mcp__(.+?)__.+")


def mcp_server_of(tool: str) -> str | None:
    found = _MCP_TOOL.fullmatch(tool)
    return found[1] if found else None


def is_known_tool(tool: str) -> bool:
    return tool in KNOWN_TOOLS or mcp_server_of(tool) is not None


def needs_approval(level: Level, *, writes: bool) -> bool:
    return writes if level == "semi-autonomous" else level != "autonomous"
