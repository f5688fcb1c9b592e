"""Rules on single tool calls. `resolve/judge.py` applies them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from reconciler.resources.base import Model, Phrase, Phrases, sorted_set, with_keyword_field
from reconciler.resources.repos import RepoUrl
from reconciler.resources.windows import Window, is_absent


def rule_name(rule: Mapping[str, Any]) -> str:
    """How a rule is shown and found. It takes a rule as it was typed, which may not be valid."""
    words = []
    for key in ("ask", "deny", "argument", "matching", "except", "repos"):
        if given := rule.get(key):
            items = sorted(
                {str(item).strip() for item in (given if isinstance(given, list | tuple) else [given])}
            )
            if key in ("matching", "except"):
                items = [json.dumps(item, ensure_ascii=False) for item in items]
            words += [key, ", ".join(items)]
    if during := rule.get("during"):
        with suppress(ValidationError):
            words.append(str(Window.model_validate(during)))
    return " ".join(words)


class _CallRule(Model):
    """Calls that need approval, or are refused, whatever the Gee's level."""

    ask: Phrases = Field(default=(), exclude_if=is_absent, description="Tools whose calls need approval.")
    deny: Phrases = Field(default=(), exclude_if=is_absent, description="Tools whose calls are refused.")
    argument: Phrase | None = Field(
        default=None,
        exclude_if=is_absent,
        description="The input to match, if not a command or path.",
    )
    matching: Phrases = Field(
        default=(), exclude_if=is_absent, description="Only calls that match one of these."
    )
    repos: Annotated[tuple[RepoUrl, ...], AfterValidator(sorted_set)] = Field(
        default=(), exclude_if=is_absent, description="Only in these: each a URL, `owner/name` or a name."
    )
    during: Window | None = Field(
        default=None, exclude_if=is_absent, description="Only at these times, in the Fleet's time zone."
    )
    reason: Phrase | None = Field(default=None, exclude_if=is_absent, description="Why. The Gee is told.")

    @model_validator(mode="after")
    def _one_effect(self) -> Self:
        if bool(self.ask) == bool(self.deny):
            raise ValueError("a rule has either `ask` or `deny`\nlist its tools in one, as in {ask: [Bash]}")
        return self

    @property
    def effect(self) -> Literal["ask", "deny"]:
        return "deny" if self.deny else "ask"

    @property
    def tools(self) -> tuple[str, ...]:
        return self.deny or self.ask

    @property
    def exempt(self) -> tuple[str, ...]:
        patterns: tuple[str, ...] = getattr(self, "except")
        return patterns

    @property
    def has_patterns(self) -> bool:
        return bool(self.matching or self.exempt)

    @property
    def is_conditional(self) -> bool:
        """Whether it holds only at some times, or in some repositories."""
        return bool(self.during or self.repos)

    @property
    def name(self) -> str:
        return rule_name(self.__dict__)

    def __str__(self) -> str:
        return f"`{self.name}`" + (f" ({self.reason})" if self.reason else "")


if TYPE_CHECKING:
    CallRule = _CallRule
else:
    _EXCEPT = Field(default=(), exclude_if=is_absent, description="Calls that this rule leaves alone.")
    CallRule = with_keyword_field(_CallRule, "except", Phrases, _EXCEPT)


def _in_one_order(rules: tuple[CallRule, ...]) -> tuple[CallRule, ...]:
    return tuple(sorted(set(rules), key=lambda rule: (rule.name, rule.reason or "", repr(rule))))


CallRules = Annotated[tuple[CallRule, ...], AfterValidator(_in_one_order)]
