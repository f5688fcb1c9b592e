import dataclasses
import re
import shlex
import subprocess

import pytest

from reconciler.api import views
from reconciler.cli.app import command_names
from tests.support.commands import all_commands, flags
from tests.support.project import GEE, gee

COMMANDS = all_commands()


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_fits_80_columns_and_its_examples_use_real_flags(project, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    shown = project.gee(*name.split(), "--help").expect().out

    assert max(map(len, shown.splitlines())) <= 80 and "\x1b" not in shown and "..\n" not in shown[60:]
    examples = re.findall(r"^ {3,}(?:[-*/,\d ]+)?gee (.+?)(?: {2,}.*| [|>].*)?$", shown, re.MULTILINE)
    assert examples or " " in name
    for words in map(shlex.split, examples):
        command = COMMANDS.get(" ".join(words[:2])) or COMMANDS[words[0]]
        assert {word for word in words if word.startswith("--")} <= flags(command), words


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_and_argument_is_explained(name):
    assert [
        parameter.name for parameter in COMMANDS[name].params if not (parameter.help or parameter.hidden)
    ] == []


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("get", "KIND [NAME]"),
        ("delete", "KIND/NAME..."),
        ("graph", "[GEE]..."),
        ("comms send", "[TO] TEXT"),
        ("objective create", "TITLE"),
    ],
)
def test_usage_spells_arguments_as_the_docs_do(project, name, arguments):
    shown = project.gee(*name.split(), "--help").expect().out
    assert shown.splitlines()[0] == f"Usage: gee {name} [OPTIONS] {arguments}"
    assert "<list[str]>" not in shown


def test_every_argument_has_a_metavar():
    parameters = [one for command in COMMANDS.values() for one in command.params]
    assert all(one.metavar for one in parameters if one.param_type_name == "argument")


def test_the_overview_lists_every_command(project):
    listed = re.findall(r"^  ([a-z][a-z-]+)  ", project.gee("--help").expect().out, re.MULTILINE)
    assert sorted(listed) == command_names()


@pytest.mark.parametrize(("typed", "offered"), [("gee di", "diff"), ("gee apply --pru", "--prune")])
def test_the_shell_completes_commands_and_flags(project, typed, offered):
    asked = {"_GEE_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert project.process(env=asked).expect().out.split() == [offered]


@pytest.mark.parametrize(
    ("words", "hint"), [(["aply"], "'apply'"), (["apply", "--prun"], "--prune"), ([], "Usage")]
)
def test_a_mistyped_command_exits_2_with_a_hint(project, words, hint):
    assert hint in project.gee(*words).expect(2).err


def test_closed_standard_streams_change_no_exit_status(project):
    project.declare(gee("analyst"))
    assert subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "-", *GEE, "apply"]).returncode == 0
    assert (project.home / "modes/analyst").is_dir()


def test_the_overview_gives_each_command_one_line(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    listing = project.gee("--help").expect().out.partition("Write manifests:")[2]
    assert not re.search(r"^ {3,}\S", listing, re.MULTILINE)


@pytest.mark.parametrize("name", ["validate", "diff", "apply"])
def test_a_path_without_its_flag_is_told_so(project, name):
    assert "-f manifests/" in project.gee(name, "manifests/").expect(2).err


def test_flags_and_json_keys_are_spelt_alike():
    spellings = {}
    for one in (one for command in COMMANDS.values() for one in command.params if one.opts[0][0] == "-"):
        long = next(flag for flag in one.opts if flag.startswith("--"))
        spellings.setdefault(long, set()).add((*(flag for flag in one.opts if len(flag) == 2), one.metavar))
    # `identity show --at` names a snapshot, and `--status` has other choices for an objective.
    assert {flag for flag, found in spellings.items() if len(found) > 1} <= {"--at", "--status"}
    for view in (one for one in vars(views).values() if dataclasses.is_dataclass(one)):
        for field in dataclasses.fields(view):
            assert re.fullmatch("[a-z]+(_[a-z]+)*", field.name)
            assert "usd" in field.name or not re.search("cost|spent|cap", field.name), field.name
