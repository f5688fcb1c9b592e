"""No command drops a value of an option that is given twice."""

import pytest
from typer.core import TyperOption
from typer.main import get_command

from reconciler.cli.app import build_app
from reconciler.diagnostics import GeeError


def commands(command, words=()):
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def test_each_option_of_each_command_keeps_both_values_or_refuses_them():
    refused = kept = 0
    for words, command in commands(get_command(build_app())):
        for option in (param for param in command.params if isinstance(param, TyperOption)):
            if option.is_flag and not option.secondary_opts:
                continue
            first, last = option.opts[0], option.opts[-1]
            twice = [first, option.secondary_opts[0]] if option.is_flag else [first, "1", last, "2"]
            if option.multiple:
                context = command.make_context("gee", [], resilient_parsing=True)
                assert command.make_parser(context).parse_args(twice)[0][option.name] == ["1", "2"], words
                kept += 1
            else:
                with pytest.raises(GeeError, match="is given more than once"):
                    command.make_context("gee", twice)
                refused += 1
    assert refused > 100 and kept > 20


def test_a_refusal_does_nothing_and_the_same_value_twice_is_one(project):
    said = project.gee("init", "new", "--name=a", "--name", "b").expect(2).err
    assert "--name is given more than once" in said and not (project.root / "new").exists()
    assert project.gee("init", "new", "-o", "json", "--output=json").expect().json["created"]
