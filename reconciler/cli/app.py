"""The Typer application, built from the modules in `commands/`."""

import os
import re
import shlex
from copy import copy
from importlib import import_module
from itertools import zip_longest
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from reconciler import __version__
from reconciler.cli import commands
from reconciler.cli.options import PANELS
from reconciler.cli.output import show
from reconciler.diagnostics import GeeError


def _refuse_repeats(command: TyperCommand | TyperGroup, ctx: Any, args: list[str]) -> None:
    """Of an option that takes one value, the parser would keep the last and drop the others."""
    parser = command.make_parser(ctx)
    singles = [param for param in command.params if isinstance(param, TyperOption) and not param.multiple]
    for option in map(copy, singles):
        option.multiple = True
        option.add_to_parser(parser, ctx)
    given, _, _ = parser.parse_args(list(args))
    for option in singles:
        if len(set(given.get(option.name or "", ()))) > 1 and not ctx.resilient_parsing:
            name = max(option.opts, key=len)
            raise GeeError(f"{name} is given more than once, and takes one value", "keep the one you mean")


class _Sections(TyperGroup):
    """Lists the commands by what they are for, and cuts no summary short."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for panel in (*PANELS, None):
            listed = [
                (f"{name:11}", command.get_short_help_str(limit=200))
                for name, command in sorted(self.commands.items())
                if (getattr(command, "rich_help_panel", None) or None) == panel
            ]
            if listed:
                with formatter.section(panel or "Commands"):
                    formatter.write_dl(listed)


def _gee_names(ctx: Any, _: Any, typed: str) -> list[str]:
    from reconciler.operations.home import Home

    try:
        return [name for name in Home(ctx.params.get("home")).fleet().gees if name.startswith(typed)]
    except (GeeError, OSError):  # A message here would land in the middle of the command line.
        return []


def _without_pydantic(message: str) -> str:
    """Typer passes on its validator's own words for a bad value."""
    message = message.removeprefix("Value error, ").partition(", unable to parse ")[0]
    return re.sub("^Input should be ", "it must be ", message).replace("a valid integer", "a whole number")


def _without_range(text: str) -> str:
    """Typer ends an option's help with the likes of `[default: 30.0; x>=0]`. An error names the range."""
    text = re.sub(r"(; )?(\d+<=)?x[<>]=\d+]$", "]", text)
    return re.sub(r"\.0]$", "]", text).removesuffix("[]").rstrip()


class _Command(TyperCommand):
    """Completes Gees' names, and shows each argument as its metavar spells it, without Typer's brackets."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for parameter in self.params:
            if (parameter.metavar or "").strip("[].") == "GEE":
                parameter._custom_shell_complete = _gee_names

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An option whose metavar is in brackets may stand alone. Its value begins with a digit."""
        options = (parameter for parameter in self.params if not isinstance(parameter, TyperArgument))
        optional = {
            name
            for parameter in options
            if re.fullmatch(r"\[.*]", parameter.metavar or "")
            for name in parameter.opts
        }
        pairs = zip_longest(args, args[1:], fillvalue="")
        filled = [
            f"{word}=" if word in optional and not after[:1].isdigit() else word for word, after in pairs
        ]
        _refuse_repeats(self, ctx, filled)
        ctx.allow_extra_args = True
        try:
            extra: list[str] = super().parse_args(ctx, filled)
        except typer.BadParameter as error:
            error.message = _without_pydantic(error.message)
            raise
        if extra and not ctx.resilient_parsing:
            takes_files = any("--filename" in parameter.opts for parameter in self.params)
            flags = " ".join(f"-f {shlex.quote(word)}" for word in extra)
            remedy = (
                f"manifests are named with -f: {flags}" if takes_files else f"see `{ctx.command_path} --help`"
            )
            raise GeeError(f"unexpected argument '{extra[0]}'", remedy)
        return extra

    def _arguments(self) -> list[TyperArgument]:
        return [parameter for parameter in self.params if isinstance(parameter, TyperArgument)]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(parameter.metavar) for parameter in self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = self._arguments()
        records = (
            parameter.get_help_record(ctx) for parameter in self.get_params(ctx) if parameter not in arguments
        )
        sections = {
            "Arguments": [(str(parameter.metavar), parameter.help or "") for parameter in arguments],
            "Options": [(record[0], _without_range(record[1])) for record in records if record],
        }
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _show_version(asked: bool) -> None:
    if asked:
        show(f"gee {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Keep a fleet of AI agents (Gees) in git: review it, apply it, run it.

    Examples:

    \b
      gee init                  start a fleet repository
      gee diff                  see what would change, and who gains authority
      gee apply -f manifests/   make the home match
      gee explain analyst       see each effective value, and what set it

    Words that the commands use:

    \b
      manifest     a YAML file that declares Gees, teams or guardrails
      home         the folder that holds the applied fleet and its records
      drift        a hand edit in the home, which an apply undoes
      widening     a change by which a Gee gains authority
      activation   one run of a Gee
      forge        the service that hosts your repositories, such as GitHub

    \b
    Exit status: 0 success; 1 "differs", "no" or a failed Test; 2 error;
    3 refused, as for a widening.
    """


def command_names() -> list[str]:
    files = os.listdir(commands.__path__[0])
    return sorted(file[:-3].replace("_", "-") for file in files if file.endswith(".py") and file[0] != "_")


def build_app(wanted: str | None = None) -> typer.Typer:
    """The whole application or, to start faster, one with just the command that is wanted."""
    app = typer.Typer(
        name="gee",
        callback=_root,
        cls=_Sections,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        # Rich's help shows each switch as if it took a value, and is wide and boxed when piped.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    names = command_names()
    modules = {
        name: import_module(f"{commands.__name__}.{name.replace('-', '_')}")
        for name in ([wanted] if wanted in names else names)
    }
    for name, module in modules.items():
        listed = {"rich_help_panel": module.PANEL, "short_help": module.SUMMARY}
        if isinstance(module.command, typer.Typer):
            for subcommand in module.command.registered_commands:
                subcommand.cls = _Command
            app.add_typer(module.command, name=name, cls=_Sections, **listed)
        else:
            app.command(name, cls=_Command, **listed)(module.command)
    return app
