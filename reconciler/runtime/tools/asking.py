"""AskUserQuestion. The gate holds each call as an approval, and returns the person's answer as its result."""

from typing import Annotated

from pydantic import Field

from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Tool, ToolInput, ToolResult

NOBODY_ANSWERS = "Nobody is there to answer. Go on with your best judgement, and say what you assumed."


class AskUserQuestionInput(ToolInput):
    question: str = Field(
        pattern=r"\S", max_length=2000, description="Whole in itself: its reader has not seen your work."
    )
    options: list[Annotated[str, Field(pattern=r"^[^\r\n]*\S[^\r\n]*$", max_length=200)]] = Field(
        default=[], max_length=10, description="Answers to choose from, a line each. They may give another."
    )


class AskUserQuestion(Tool[AskUserQuestionInput]):
    name = QUESTION_TOOL
    description = (
        "Ask one of the people who run you, and wait for the answer. That can take days, and all your work "
        "waits too, so ask only what you cannot find out or safely decide. Never ask for a secret."
    )
    input_model = AskUserQuestionInput

    @classmethod
    def applies_to(cls, gee: EffectiveGee) -> bool:
        return gee.may_ask

    def preview(self, call: AskUserQuestionInput) -> str:
        return "\n".join([call.question, *(f"- {option}" for option in call.options)])

    def pretend(self, call: AskUserQuestionInput) -> ToolResult:
        return self.run(call)

    def run(self, call: AskUserQuestionInput) -> ToolResult:
        """Reached only if the call was let through with no answer, as in a test or a rerun."""
        return ToolResult(NOBODY_ANSWERS)


class AskingFeature(Feature):
    tools = (AskUserQuestion,)
