import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show_json, show_lines, warn
from reconciler.diagnostics import Problems

PANEL = options.AUTHOR
SUMMARY = "Start a fleet repository"


class Template(StrEnum):
    triager = "triager"
    reviewer = "reviewer"
    updater = "updater"


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Default: this folder.")] = Path(),
    template: Annotated[
        Template | None,
        typer.Option(
            help="Start with a Gee that triages issues, reviews pull requests or updates dependencies."
        ),
    ] = None,
    repo: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="With --template: a repository that the Gee works on. Repeats."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The Fleet's name. Default: the folder's.")
    ] = None,
    branch: Annotated[
        str | None,
        typer.Option(
            "--branch",
            metavar="BRANCH",
            help="The branch that is applied. Default: origin's default, else the current one, else main.",
        ),
    ] = None,
    action: Annotated[
        str | None,
        typer.Option(
            "--action",
            metavar="OWNER/REPO@COMMIT",
            help="Where workflows get gee. Default: a copy in .github/actions/gee.",
        ),
    ] = None,
    output: options.Output = options.Format.text,
) -> None:
    """Start a fleet repository: a small fleet, the editor's schema, a pre-commit hook and workflows.

    It never overwrites a file, and to a manifests/ that holds a fleet it adds only a --template. Examples:

    \b
      gee init my-fleet
      gee init --template triager --repo https://github.com/acme/shop
      gee init --name production --branch release
    """
    from reconciler.authoring.init import LOCAL_ACTION, PLACEHOLDER_REPO, start_repository

    started = start_repository(
        folder, name=name, branch=branch, action=action, template=template, repos=repo or ()
    )
    if started.repository != folder.resolve():
        remedy = "move .github/ and .pre-commit-config.yaml there, and give them the manifests' path"
        warn(f"workflows and hooks are read only at the repository's root, {started.repository}", remedy)
    if output is options.Format.json:
        show_json({"created": started.created, "kept": started.kept})
    else:
        show_lines([("created ", "green"), str(folder / path)] for path in started.created)
        show_lines([("kept    ", "dim"), str(folder / path)] for path in started.kept)
    if started.unused:
        raise Problems(started.unused)
    if output is options.Format.json or not started.created:
        return
    enter = "" if folder == Path() else f"  cd {shlex.quote(str(folder))}\n"
    if template and not repo:
        warn(f"manifests/{template}.yaml names {PLACEHOLDER_REPO}", "put your repository's URL in its place")
    note(f"\nNext:\n{enter}  gee diff     see what an apply would do\n  gee apply    make the home match")
    if template:
        note("\nTo run, the Gee needs a forge token and an API key. `gee doctor --online` checks them.")
    if not action and not (folder / LOCAL_ACTION).exists():
        note(
            f"\nOnly if you will apply from CI: its workflows need gee's source. After your first commit:\n"
            f"  git subtree add --squash --prefix {Path(LOCAL_ACTION)} PATH_OR_URL_OF_GEE HEAD"
        )
