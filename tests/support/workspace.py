"""A Gee in a real sandbox, with a real upstream repository."""

import os
import subprocess
from contextlib import contextmanager

from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.agent.tool import ToolError, ToolResult
from reconciler.runtime.tools.sandboxed import SANDBOXED_TOOLS
from reconciler.runtime.workspace.publishing import find_checkout, propose
from reconciler.runtime.workspace.workspace import open_workspace

_IDENTITY = ("-c", "user.name=Tester", "-c", "user.email=tester@example.com")


def git(folder, *args):
    done = subprocess.run(["git", *_IDENTITY, *args], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Upstream:
    """A repository that people push to."""

    def __init__(self, path, files):
        self.path, self.url = path, str(path)
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        self.commit(files)

    def git(self, *args):
        return git(self.path, *args)

    def commit(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "-f", ".")
        self.git("commit", "-qm", "Change upstream")
        return self.git("rev-parse", "HEAD")


class Hands:
    """Calls a workspace's tools as the gate does."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.tools = {} if workspace.unavailable else {tool.name: tool(workspace) for tool in SANDBOXED_TOOLS}

    def ask(self, question, name, **arguments):
        tool = self.tools[name]
        return getattr(tool, question)(tool.parse(arguments))

    def __call__(self, name, **arguments):
        try:
            return self.ask("run", name, **arguments)
        except ToolError as error:
            return ToolResult(str(error), is_error=True)

    def ok(self, name, **arguments):
        result = self(name, **arguments)
        assert not result.is_error, result.text
        return result.text

    def error(self, name, **arguments):
        result = self(name, **arguments)
        assert result.is_error, result.text
        return result.text

    def sh(self, command):
        return self.ok("Bash", command=command)

    def publish(self, branch):
        """Push HEAD, and return what was proposed."""
        workspace = self.workspace
        if proposal := propose(workspace, workspace.gee, find_checkout(workspace), branch):
            proposal.push()
        return proposal


class Bench:
    """A home, an upstream and the host's environment, for one activation after another."""

    def __init__(self, root):
        self.root, self.home = root, root / "home"
        self.environ = {"PATH": os.environ["PATH"], "HOME": str(root / "user")}
        self.image = None
        (root / "user").mkdir()
        files = {"app.py": "ANSWER = 41\n", ".gitignore": "build/\n", "ci/deploy.yml": "deploy: staging\n"}
        self.upstream = Upstream(root / "upstream" / "app", files)

    def gee(self, **spec):
        spec = {"name": "fixer", "declared_as": "fixer", "repos": [self.upstream.url], **spec}
        return EffectiveGee.model_validate(spec)

    @contextmanager
    def open(self, options=None, **spec):
        options = {"image": self.image, **(options or {})}
        with open_workspace(self.home, self.gee(**spec), "uid-1", self.environ, **options) as workspace:
            yield Hands(workspace)
