"""The tool names that a permission list may hold, and what each does to the world."""

import re

from reconciler.resources.guardrails import Level

READING_TOOLS = frozenset(
    {"Read", "Glob", "Grep", "JobOutput", "JobList", "CheckPort", "WaitForPort", "Skill", "Task"}
)
# These change only the Gee's own records, so a semi-autonomous Gee uses them freely.
BOOKKEEPING_TOOLS = frozenset({"Remember", "UpdateObjective", "UpdateLedger"})
WRITING_TOOLS = frozenset(
    {"Write", "Edit", "MultiEdit", "Bash", "KillPort", "Git"}
    | {"SendNotification", "SendMessage", "OpenPullRequest"}
)
HARMLESS_TOOLS = READING_TOOLS | BOOKKEEPING_TOOLS
OUR_TOOLS = HARMLESS_TOOLS | WRITING_TOOLS
GEE_CODE_ONLY_TOOLS = frozenset(
    {"InsertLines", "ReplaceLines", "AskUserQuestion", "CreateAgent", "DeleteAgent", "InitSkill"}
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
