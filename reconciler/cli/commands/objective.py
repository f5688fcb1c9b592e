from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_table
from reconciler.diagnostics import GeeError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from reconciler.home.applied import AppliedFleet
    from reconciler.runtime.features.objectives.objectives import Objective
    from reconciler.runtime.host import Host

PANEL = options.WATCH
command = typer.Typer()


class Priority(StrEnum):
    low = "low"
    medium = "medium"
    high = "high"
    critical = "critical"


class Status(StrEnum):
    open = "open"
    in_progress = "in_progress"
    blocked = "blocked"
    done = "done"
    cancelled = "cancelled"


class Claim(StrEnum):
    all = "all"
    one = "one"


Id = Annotated[str, typer.Argument(metavar="ID", help="As `gee objective` lists it.", show_default=False)]
Assign = Annotated[
    list[str] | None, typer.Option(metavar="WHO", help="A Gee, team:NAME, endeavor:NAME or all. Repeats.")
]


@command.callback(invoke_without_command=True)
def overview(
    context: typer.Context, home: options.Home = None, output: options.Output = options.Format.text
) -> None:
    """List objectives with their progress; or create, update or annotate one.

    Example:

    \b
      gee objective create "Analyse Q1 sales" --priority high --assign analyst
    """
    if context.invoked_subcommand is None:
        list_all(home, output)
    elif home or output is not options.Format.text:
        raise GeeError(
            "--home and -o belong after the subcommand", f"put them after `{context.invoked_subcommand}`"
        )


@command.command("list")
def list_all(home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """List every objective, most urgent first.

    Example:

    \b
      gee objective list -o json
    """
    from reconciler.runtime.features.objectives import objectives

    with _editing(home) as (_, fleet, connection):
        found = [_as_json(connection, fleet, one) for one in objectives.everything(connection, fleet)]
    columns = ["id", "status", "priority", "claimed_by", "source", "title"]
    if output is options.Format.json:
        show_json(found)
    elif found:
        headings = [column.replace("_", " ") for column in columns]
        show_table(headings, [[one[column] for column in columns] for one in found])
    else:
        note("There are no objectives.")


@command.command()
def create(
    title: Annotated[str, typer.Argument(metavar="TITLE", help="The work, in a line.", show_default=False)],
    description: Annotated[str, typer.Option(metavar="TEXT", help="The work, in full.")] = "",
    priority: Annotated[Priority, typer.Option(help="Higher ones come first.")] = Priority.medium,
    assign: Assign = None,
    claim: Annotated[Claim, typer.Option(help="Whether one assignee takes it, or all.")] = Claim.all,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Make an objective outside git, and print its id. No apply removes it.

    Example:

    \b
      gee objective create "Fix the flaky test" --assign team:dev-pool --claim one
    """
    from reconciler.resources.specs import ObjectiveSpec
    from reconciler.runtime.features.objectives import objectives

    if not title.strip():
        raise GeeError("the title is empty", "say in a line what is to be done")
    spec = ObjectiveSpec(title=title, description=description, priority=priority.value, claim=claim.value)
    with _editing(home) as (_, fleet, connection):
        name = objectives.create(connection, fleet, spec, assign or ())
        made = _as_json(connection, fleet, objectives.find(connection, fleet, name))
    show_json(made) if output is options.Format.json else show(name)
    if not assign:
        note(f"No one has it yet: `gee objective update {name} --assign GEE`.")


@command.command()
def update(
    name: Id,
    status: Annotated[Status | None, typer.Option(help="open also frees its claim.")] = None,
    priority: Annotated[Priority | None, typer.Option(help="Not for one declared in git.")] = None,
    assign: Assign = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Change an objective's status or, for one made here, its priority and assignees.

    Example:

    \b
      gee objective update q1-sales --status done
    """
    from reconciler.runtime.features.objectives import objectives
    from reconciler.runtime.host import operator

    if not (status or priority or assign):
        raise GeeError("there is nothing to change", "give --status, --priority or --assign")
    with _editing(home) as (host, fleet, connection):
        if priority or assign:
            objectives.revise(
                connection, fleet, objectives.find(connection, fleet, name), priority, assign or ()
            )
        if status:
            found = objectives.find(connection, fleet, name)
            objectives.set_status(connection, found, status.value, operator(), host.clock.now())
        changed = _as_json(connection, fleet, objectives.find(connection, fleet, name))
    show_json(changed) if output is options.Format.json else show(f"{name} is {changed['status']}")


@command.command()
def log(
    name: Id,
    text: Annotated[
        str, typer.Argument(metavar="[NOTE]", help="Its assignees see it.", show_default=False)
    ] = "",
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Add a note to an objective, and show its notes.

    Example:

    \b
      gee objective log q1-sales "The March figures were restated"
    """
    from reconciler.runtime.features.objectives import objectives
    from reconciler.runtime.host import operator

    with _editing(home) as (host, fleet, connection):
        objective = objectives.find(connection, fleet, name)
        if text.strip():
            objectives.add_note(connection, objective, text.strip(), operator(), host.clock.now())
        notes = _as_json(connection, fleet, objective)["notes"]
    if output is options.Format.json:
        show_json(notes)
    else:
        show_table(["time", "author", "note"], [list(one.values()) for one in notes])


@contextmanager
def _editing(home: str | None) -> Iterator[tuple["Host", "AppliedFleet", "Connection"]]:
    from reconciler.locations import find_home
    from reconciler.runtime.host import open_host

    with open_host(find_home(home)) as host:
        fleet = host.fleet()
        with host.database.write() as connection:
            yield host, fleet, connection


def _as_json(connection: "Connection", fleet: "AppliedFleet", objective: "Objective") -> dict[str, Any]:
    from reconciler.runtime.clock import stamp
    from reconciler.runtime.host import find_by_uid
    from reconciler.runtime.state.objectives import notes

    uid = objective.progress.claimed_by
    claimant = find_by_uid(fleet, uid, "") if uid else None
    return {
        "id": objective.name,
        "title": objective.spec.title,
        "status": objective.status,
        "priority": objective.spec.priority,
        "claim": objective.spec.claim,
        "claimed_by": claimant and claimant.name,
        "source": "command" if objective.created else "git",
        "notes": [
            {"time": stamp(one.at), "author": one.author, "text": one.text}
            for one in notes(connection, objective.uid)
        ],
    }
