"""A fleet repository and a home, driven through the real command."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from reconciler.cli.main import run
from tests.support.forks import quick_gee

REPOSITORY = Path(__file__).parents[2]
GEE = [sys.executable, "-m", "reconciler"]


def resource(kind, name, /, metadata=None, **spec):
    return {
        "apiVersion": "gee/v1",
        "kind": kind,
        "metadata": {"name": name, **(metadata or {})},
        "spec": spec,
    }


def gee(name, /, **spec):
    return resource("Gee", name, **spec)


def team(name, /, **spec):
    return resource("Team", name, **spec)


def tools(mode, *items):
    """Guardrails that set only the tool permission."""
    return {"permissions": {"tools": {"mode": mode, "items": list(items)}}}


def limits(**values):
    return {"resource_limits": values}


def snapshot(folder):
    """Each file's bytes and identity, to prove that nothing was written."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def expect(self, code=0):
        assert self.code == code, f"exit {self.code}\n{self.out}\n{self.err}"
        assert "internal error" not in self.err and "Traceback" not in self.err, self.err
        return self


class Project:
    def __init__(self, root, home):
        self.root, self.home = root, home
        (root / "manifests").mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return file

    def declare(self, *documents, path="manifests/fleet.yaml"):
        """Replace one manifest file with these documents: dicts, or YAML text."""
        texts = [
            dedent(doc).strip("\n") if isinstance(doc, str) else json.dumps(doc, indent=1, ensure_ascii=False)
            for doc in documents
        ]
        return self.write(path, ("\n---\n".join(texts) + "\n").encode())

    def gee(self, *arguments):
        """Run the command in this process."""
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            code = run([str(argument) for argument in arguments])
        return Result(code, out.getvalue(), err.getvalue())

    def process(self, *arguments, stdin="", env=None, timeout=120):
        """Run the command as a process of its own."""
        done = subprocess.run(
            [quick_gee(), *map(str, arguments)],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def apply(self, *documents, flags=()):
        """Declare the documents, if any, apply them, and prove that the home settled."""
        if documents:
            self.declare(*documents)
        result = self.gee("apply", *flags).expect(0)
        self.gee("diff", "--verbose").expect(0)  # The flag rules out the shortcut.
        return result

    def diff(self, *documents, flags=()):
        if documents:
            self.declare(*documents)
        result = self.gee("diff", "-o", "json", *flags)
        assert result.code in (0, 1), result.err
        return result.json

    def read_json(self, path):
        return json.loads((self.home / path).read_text())

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change the fleet"):
        if not (self.root / ".git").exists():
            self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
