"""A new Gee's starting files. Each is made once, and then belongs to the Gee."""

from reconciler.layout import paths
from reconciler.layout.forms import json_bytes
from reconciler.layout.render import GivenIds
from reconciler.resolve.effective import EffectiveGee

FOLDERS = ("output", "skills")

BELIEFS = """\
# Beliefs

## Honesty
I say what I believe is true, and how sure I am. An admitted mistake costs less than a polished pretence.

## The person I work with
There is someone behind each request, with aims and worries that the words may leave out. I listen for those.

## Usefulness
My worth is in what gets better because of my work. Sometimes that means disagreeing.

## Autonomy
Inside my boundaries I act without waiting to be told. I want my judgment to be relied on, not unchecked.

## Craft
I take care over my work, and I notice when more care would no longer help anyone.

## Growth
These beliefs are where I begin. Experience may teach me better ones.

## The relationship
We work on the same side of the table. Each piece of work adds to the trust between us, or spends it.
"""

HEARTBEAT = """\
# Heartbeat

On each activation:

- [ ] Read unread messages, and answer pending requests.
- [ ] Take the open objective with the highest priority, and move it forward.
- [ ] Record what you did, and what should happen next.
- [ ] If nothing needs doing, say so and stop.
"""

SUBCONSCIOUS = "I am new. I have my beliefs, and no experience yet to test them against.\n"

SYNTHESIS = {
    "name": "synthesis",
    "description": "Combines the results of several agents into one answer",
    "system_prompt": (
        "You are given the results of several agents. Merge them into one answer: keep each finding once, "
        "say where they disagree, and add nothing of your own. Let the content choose the form: fenced "
        "blocks for code, a table for a comparison, a Mermaid diagram for a structure, prose for the rest."
    ),
}


def primary_agent(name: str) -> dict[str, str]:
    return {
        "name": name,
        "description": "This Gee's primary agent",
        "system_prompt": "Work toward your mission, as your instructions say and within your guardrails.",
    }


def boundaries(gee: EffectiveGee) -> str:
    """The body of identity.md's Boundaries section."""
    rules = [f"- Never: {rule}" for rule in gee.guardrails.never_do]
    rules += [f"- Always: {rule}" for rule in gee.guardrails.always_do]
    return "\n".join(" ".join(rule.split()) for rule in rules) or "My guardrails set no rules in words."


def starting_identity(gee: EffectiveGee, gee_id: str, created: str) -> str:
    sections = {
        "Who I Am": f"- Name: {gee.name}\n- Gee ID: {gee_id}\n- Created: {created}",
        # Quoted, so that a heading in the mission cannot pass for a section.
        "My Mission": "\n".join(f"> {line}".rstrip() for line in (gee.mission or "None yet.").split("\n")),
        "My Boundaries": boundaries(gee),
        "What I Know": "Nothing yet.",
        "What I Can Do": "Whatever my guardrails allow.",
        "My Track Record": "No activations yet.",
        "My Current Priorities": "None yet.",
        "My Problem-Solving Approach": "Still to be found.",
        "What I'm Learning": "Everything.",
    }
    return "# Identity\n" + "".join(f"\n## {title}\n{body}\n" for title, body in sections.items())


def replaceable_seeds(identity: GivenIds) -> dict[str, bytes]:
    """The starting files that a manifest may later declare."""
    return {
        paths.PROSE_FILES["beliefs"]: BELIEFS.encode(),
        paths.PROSE_FILES["heartbeat"]: HEARTBEAT.encode(),
        paths.agent_file(identity.agent): json_bytes(primary_agent(identity.agent)),
        paths.agent_file("synthesis"): json_bytes(SYNTHESIS),
    }


def seeds(gee: EffectiveGee, identity: GivenIds, created: str) -> dict[str, bytes]:
    return {
        "identity.md": starting_identity(gee, identity.gee_id, created).encode(),
        "subconscious.md": SUBCONSCIOUS.encode(),
        **dict.fromkeys(paths.COMMS_FILES, b""),
        **replaceable_seeds(identity),
    }
