import shlex

import pytest

from tests.support.actions import read_yaml
from tests.support.project import REPOSITORY


@pytest.mark.parametrize("written_by_init", [True, False])
def test_the_hook_checks_the_whole_fleet(project, written_by_init):
    project.gee("init").expect(0)
    if written_by_init:
        (hook,) = read_yaml(project.root / ".pre-commit-config.yaml")["repos"][0]["hooks"]
    else:
        (hook,) = read_yaml(REPOSITORY / ".pre-commit-hooks.yaml")
    program, *arguments = shlex.split(hook["entry"])
    assert (program, hook["pass_filenames"], hook["always_run"]) == ("gee", False, True)
    project.gee(*arguments).expect(0)
    (project.root / "manifests/analyst.md").unlink()
    assert "analyst.md" in project.gee(*arguments).expect(2).err
