"""What a prompt is written from, and the sections that bind a Gee and its supporting agents alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.agent.tool import Toolkit
from reconciler.runtime.context.states import States
from reconciler.runtime.context.wake import Wake

ReadAccess = Callable[[], AbstractContextManager[Connection]]


@dataclass(frozen=True)
class Briefing:
    """It gives no way to write to the database or to call a model."""

    fleet: AppliedFleet
    gee: AppliedGee
    read: ReadAccess
    now: datetime
    wake: Wake
    task: str
    """The latest thing that was asked."""
    workspace: str
    repo_guidance: Mapping[str, str]
    states: States
    activation_id: str = ""
    """Empty in a dry run."""
    exposed: bool = False
    origin: str = ""

    @classmethod
    def of(cls, kit: Toolkit, wake: Wake | None = None, task: str = "") -> Self:
        run, workspace = kit.run, kit.workspace
        return cls(
            run.fleet,
            run.gee,
            run.host.database.read,
            run.host.clock.now(),
            wake or Wake(),
            task,
            "\n".join([workspace.describe(), *kit.withheld]),
            workspace.guidance(),
            run.states,
            run.id,
            run.subject.exposed,
            run.subject.origin,
        )

    @contextmanager
    def in_one_read(self) -> Iterator[Self]:
        """Many features each read a little. Call no model in it, since it holds a connection."""
        with self.read() as connection:
            yield replace(self, read=lambda: nullcontext(connection))


def titled(title: str, body: str | None) -> str:
    return f"# {title}\n\n{body.strip()}" if body and body.strip() else ""


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def joined(sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, sections))


def binding_sections(briefing: Briefing) -> Iterator[str]:
    gee = briefing.gee.spec
    yield titled("Rules", gee.rules)
    yield titled("Guidance for the whole fleet", briefing.fleet.settings.guidance)
    yield from (titled(f"Guidance for {name}", text) for name, text in briefing.repo_guidance.items())
    yield titled("Never", bullets(gee.guardrails.never_do))
    yield titled("Always", bullets(gee.guardrails.always_do))
    yield titled("Paths that your commits may not touch", bullets(gee.guardrails.protected_paths))
    rules = gee.guardrails.call_rules
    zone = f"\n\nTheir times are in {briefing.fleet.settings.timezone}."
    yield titled(
        "Tool calls that are refused (deny), or that wait for a person (ask)",
        bullets(map(str, rules)) + (zone if any(rule.during for rule in rules) else ""),
    )


def workspace_section(briefing: Briefing) -> str:
    return titled("Workspace", briefing.workspace)
