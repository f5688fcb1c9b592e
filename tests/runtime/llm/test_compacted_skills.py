"""A Gee is told when a compaction takes a skill's instructions away."""

from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import Message, ToolCall, encoded
from tests.support.activations import run, talker
from tests.support.model import call, error, say

RELOAD = "Load again each that you still need:]"
STEPS = "Follow each step. " * 300


def step(conversation, tool, result, failed=False, **arguments):
    made = ToolCall(f"call_{len(encoded(conversation.messages))}", tool, arguments)
    conversation.messages.append(Message("assistant", [made]))
    conversation.answer(made, result, failed)


def outgrow(conversation):
    for _ in range(8):
        step(conversation, "Read", "x" * 3000)
    assert conversation.compact()
    return conversation.messages[0].parts[-1].text.partition(RELOAD)[2].split()


def test_the_model_is_told_to_load_it_again(project, model):
    project.apply(talker(files={"skills/release/SKILL.md": STEPS}))
    note = call("Remember", text="A fact.")
    model.script(call("Skill", skill="release"), note, note, error(400, "prompt is too long"), say("Done."))
    run(project)
    assert model.requests[1].last_result == STEPS
    assert model.requests[-1]["messages"][0]["content"][-1]["text"].endswith(f"{RELOAD}\nrelease")


def test_the_reminder_outlasts_compactions_until_the_skill_is_back():
    conversation = Conversation()
    conversation.ask("Release it.")
    step(conversation, "Skill", STEPS, skill="release")
    step(conversation, "Skill", "There is none.", failed=True, skill="typo")
    step(conversation, "Skill", "A table.", skill="other", file="table.md")
    assert outgrow(conversation) == outgrow(conversation) == ["release"]
    assert str(conversation.messages).count(RELOAD) == 1
    step(conversation, "Skill", "Short steps.", skill="release")
    conversation.compact()
    assert RELOAD not in str(conversation.messages) and "Short steps." in str(conversation.messages[1:])


def test_a_skill_that_is_clipped_says_so():
    conversation = Conversation()
    conversation.ask("Release it.")
    step(conversation, "Skill", STEPS, skill="release")
    assert conversation.compact()
    assert "Load this skill again" in conversation.messages[-1].parts[0].text
