"""Runs a workflow's job as GitHub's runner would: its shell steps, and those of a composite action.

`actions/checkout` is played with git. An expression or a key that this doesn't know fails the test.
"""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from tests.support.forks import quick_gee
from tests.support.project import REPOSITORY

ACTION = "acme/gee@" + "1" * 40
"""Stands for this repository."""


def read_yaml(path):
    return YAML(typ="safe").load(path)


def copy_action(folder):
    for name in ("reconciler", "action"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(REPOSITORY / "action.yml", folder)


def _applying(lines, platform):
    for requirement in map(Requirement, lines):
        if not requirement.marker or requirement.marker.evaluate({"extra": "", **platform}):
            yield requirement


def pinned(*files, **platform):
    """Each package's version in these files of the action. `platform` overrides this machine's markers."""
    text = "".join((REPOSITORY / "action" / name).read_text() for name in files)
    pins = _applying(re.findall(r"(?m)^(\w.*) \\$", text), platform)
    return {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}


def unmet(requirements, versions, **platform):
    return [
        str(wanted)
        for wanted in _applying(requirements, platform)
        if (name := canonicalize_name(wanted.name)) not in versions or versions[name] not in wanted.specifier
    ]


@dataclass
class Outcome:
    code: int
    log: str
    summary: str

    def expect(self, code=0):
        assert self.code == code, f"exit {self.code}\n{self.log}\n{self.summary}"
        return self


class Runner:
    """One job. `context` maps an expression, such as `github.token`, to its value."""

    def __init__(self, folder, origin, *, context=None, env=None, installs=False):
        self.origin, self.installs = origin, installs
        self.workspace, self.temp, self.summary = folder / "work", folder / "temp", folder / "summary.md"
        for each in (self.workspace, self.temp):
            each.mkdir(parents=True)
        self.summary.touch()
        self.context = {"runner.temp": self.temp, **(context or {})}
        self.env = os.environ | {
            "CI": "true",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            **(env or {}),
        }
        if installs:
            self.env.pop("SSL_CERT_FILE", None)  # Other tests trust no public host, and the index is one.
        self.log = ""

    def run_workflow(self, path):
        (job,) = read_yaml(path)["jobs"].values()
        return self.run_steps(job["steps"])

    def run_steps(self, steps):
        code = self._steps(steps, self.context, self.env)
        return Outcome(code, self.log, self.summary.read_text())

    def _steps(self, steps, context, env):
        return next(filter(None, (self._step(step, context, env) for step in steps)), 0)

    def _step(self, step, context, env):
        assert step.keys() <= {"name", "if", "uses", "with", "run", "shell", "env", "working-directory"}
        if "if" in step:
            name, wanted = re.fullmatch(r"(\S+) == '(.*)'", step["if"]).groups()
            if context[name] != wanted:
                return 0
        if "uses" in step:
            return self._use(step["uses"], step.get("with", {}), env)
        if step.get("name") == "Install gee" and not self.installs:
            # Installing takes seconds, so a few tests do it and the rest borrow this `gee`.
            (self.temp / "gee-action").symlink_to(Path(quick_gee()).parents[1])
            return 0
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", _expand(step["run"], context)],
            cwd=self.workspace / _expand(step.get("working-directory", "."), context),
            env=env | {name: _expand(value, context) for name, value in step.get("env", {}).items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        self.log += done.stdout
        return done.returncode

    def _use(self, name, given, env):
        if name.startswith("actions/checkout@"):
            return self._check_out(given)
        folder = REPOSITORY if name == ACTION else self.workspace / name
        action = read_yaml(folder / "action.yml")
        assert given.keys() <= action["inputs"].keys()
        inputs = {
            f"inputs.{key}": _expand(given.get(key, declared["default"]), self.context)
            for key, declared in action["inputs"].items()
        }
        steps = action["runs"]["steps"]
        return self._steps(steps, self.context | inputs, env | {"GITHUB_ACTION_PATH": str(folder)})

    def _check_out(self, given):
        depth = [] if given.get("fetch-depth") == 0 else ["--depth=1"]
        branch = ["--branch", given["ref"]] if "ref" in given else []
        commands = [["clone", "-q", *depth, *branch, self.origin.as_uri(), "."]]
        if "ref" not in given and (head := self.context.get("github.event.pull_request.head.sha")):
            commands += [["checkout", "-q", "--detach"], ["merge", "-q", "--no-ff", "--no-edit", head]]
        for command in commands:
            subprocess.run(["git", *command], cwd=self.workspace, check=True)
        return 0


def _expand(text, context):
    def value(found):
        name = found[1].strip()
        assert re.fullmatch(r"[\w.-]+", name), name
        return str(context.get(name, "") if name.startswith("github.") else context[name])

    return re.sub(r"\$\{\{(.*?)\}\}", value, str(text))
