"""The page on manifests, held to the schema and to the commands."""

import re

import pytest

from tests.support.project import REPOSITORY

MANIFESTS = (REPOSITORY / "docs/manifests.md").read_text()


def test_the_first_example_is_valid(project):
    project.declare(re.search(r"```yaml\n(.*?)```", MANIFESTS, re.DOTALL)[1])
    project.gee("validate", "--strict").expect(0)


@pytest.mark.parametrize(("command", "shown"), re.findall(r"^\$ gee (.+)\n((?:[^$`].*\n)+)", MANIFESTS, re.M))
def test_a_command_prints_what_the_page_shows(project, monkeypatch, command, shown):
    monkeypatch.chdir(REPOSITORY)
    assert shown.removeprefix("...\n").removesuffix("...\n") in project.gee(*command.split()).out
