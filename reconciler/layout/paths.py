"""Where each kind lives in a home. It imports nothing heavy."""

MODE = "mode.json"
SETTINGS = "settings.json"
CONFIG = "config.json"
GUARDRAILS = "guardrails.json"
MISSION = "mission.md"
HASH_FILES = {GUARDRAILS: "guardrails.hash", MISSION: "mission.hash"}
PROSE_FILES = {field: f"{field}.md" for field in ("instructions", "rules", "beliefs", "heartbeat")}
COMMS_FILES = ("comms/inbox.jsonl", "comms/outbox.jsonl", "comms/bulletin.jsonl")
# What a Gee writes itself, and so git may not.
GEE_OWNED = ("identity.md", "identity_history", "subconscious.md", "comms", "output", ".gee")

FOLDERS = {"Gee": "modes", "Team": "teams", "Endeavor": "endeavors", "Objective": "objectives"}
MEMBER_KEYS = {"gees": "Gee", "teams": "Team"}
GUIDANCE = "gee.md"


def root_of(kind: str, name: str) -> str | None:
    """A resource's folder or, for an Objective and the Fleet, its one file, whose name within it is ""."""
    if kind == "Fleet":
        return GUIDANCE
    if kind in FOLDERS:
        return f"{FOLDERS[kind]}/{name}" + (".json" if kind == "Objective" else "")
    return None


def hash_mismatch(name: str) -> str:
    return f"{name} does not match {HASH_FILES[name]}: it was tampered with, or Gee-Code hashes another way"


def agent_file(name: str) -> str:
    return f"agents/{name}.json"


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name
