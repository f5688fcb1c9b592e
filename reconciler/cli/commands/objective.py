from enum import StrEnum
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines, show_views
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "List, create or update pieces of work"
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
        list_all(home=home, output=output)
    elif home or output is not options.Format.text:
        raise GeeError(
            "--home and -o belong after the subcommand", f"put them after `{context.invoked_subcommand}`"
        )


@command.command("list")
def list_all(
    status: Annotated[Status | None, typer.Option(help="Only those with this status.")] = None,
    gee: Annotated[
        str | None, typer.Option("--gee", metavar="GEE", help="Only those assigned to it.")
    ] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="NAME", help="An Objective's children, or a Trigger's events.")
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List objectives, most urgent first.

    Children and events are folded into a line, unless you give --status or --parent. Example:

    \b
      gee objective list --parent update-dependencies --status blocked
    """
    from reconciler.operations import objectives
    from reconciler.report.objectives import objective_lines

    with Home(home) as opened:
        found = objectives.list_objectives(
            opened, Actor.local(), status=status.value if status else None, gee=gee, parent=parent
        )
    if output is options.Format.json:
        show_views(found)
    elif found:
        show_lines(objective_lines(found, fold=not (status or parent)))
    else:
        note("No objective matches." if status or gee or parent else "There are no objectives.")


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
    """Make an objective outside git. It prints the id. No apply removes it.

    Example:

    \b
      gee objective create "Fix the flaky test" --assign team:dev-pool --claim one
    """
    from reconciler.operations import objectives

    with Home(home) as opened:
        made = objectives.create(
            opened,
            Actor.local(),
            title,
            description=description,
            priority=priority.value,
            assign=assign or (),
            claim=claim.value,
        )
    show_json(made.as_json()) if output is options.Format.json else show(made.id)
    if not assign:
        note(f"No one has it yet: `gee objective update {made.id} --assign GEE`.")


@command.command()
def update(
    name: Id,
    status: Annotated[Status | None, typer.Option(help="open also frees its claim.")] = None,
    priority: Annotated[Priority | None, typer.Option(help="Not for one declared in git.")] = None,
    assign: Assign = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Change an objective. For one declared in git, only the status can change.

    Example:

    \b
      gee objective update q1-sales --status done
    """
    from reconciler.operations import objectives

    with Home(home) as opened:
        changed = objectives.update(
            opened,
            Actor.local(),
            name,
            status=status.value if status else None,
            priority=priority.value if priority else None,
            assign=assign or (),
        )
    show_json(changed.as_json()) if output is options.Format.json else show(f"{name} is {changed.status}")


@command.command()
def log(
    name: Id,
    text: Annotated[
        str, typer.Argument(metavar="[NOTE]", help="Its assignees see it.", show_default=False)
    ] = "",
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show or add to an objective's notes.

    Example:

    \b
      gee objective log q1-sales "The March figures were restated"
    """
    from reconciler.operations import objectives
    from reconciler.report.activity import note_lines

    actor = Actor.local()
    with Home(home) as opened:
        found = (
            objectives.add_note(opened, actor, name, text)
            if text.strip()
            else objectives.get(opened, actor, name)
        )
    show_views(found.notes) if output is options.Format.json else show_lines(note_lines(found.notes))
