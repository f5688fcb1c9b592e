"""The package as users get it. Its dependencies are borrowed from this environment, to need no registry."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import httpx2
import pytest

from reconciler import __version__
from tests.support.project import REPOSITORY, Project, snapshot

pytestmark = pytest.mark.slow


def call(*command, cwd=None, status=0):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_gee_applies_a_fleet(project, tmp_path, origin):
    source = Project(tmp_path / "source", project.home)
    shutil.copytree(
        REPOSITORY / "reconciler", source.root / "reconciler", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, source.root)
    source.commit()
    package = f"git+{source.root.as_uri()}"
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source.root)
        [package] = (source.root / "dist").iterdir()
    venv.create(tmp_path / "venv", symlinks=True)
    python, gee = tmp_path / "venv/bin/python", tmp_path / "venv/bin/gee"
    [packages] = (tmp_path / "venv/lib").glob("python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-compile"
    call(python, "-m", "pip", "install", *offline, package)
    shutil.rmtree(source.root)

    assert call(python, "-c", "import reconciler; print(reconciler.__file__)").startswith(str(packages))
    assert call(gee, "--version") == f"gee {__version__}\n"
    shutil.copytree(REPOSITORY / "manifests", project.root / "manifests", dirs_exist_ok=True)
    assert "Revision 1" in call(gee, "apply", "-f", "manifests/")
    written = snapshot(project.home)
    call(gee, "apply", "-f", "manifests/")
    call(gee, "diff")
    assert "modes/analyst/mode.json" in written and snapshot(project.home) == written
    with open(project.root / "manifests/text/analyst.md", "a") as text:
        text.write("Round to whole dollars.\n")
    assert "+ Round to whole dollars." in call(gee, "diff", status=1)
    with subprocess.Popen([gee, "serve", "--listen", "0", "-o", "json"], stdout=subprocess.PIPE) as server:
        try:
            told = json.loads(b"".join(next(server.stdout) for _ in range(4)))
            with httpx2.Client(base_url=told["url"], follow_redirects=True, trust_env=False) as client:
                assert "Overview" in client.get(told["sign_in"]).text
                client.get("/static/console.css").raise_for_status()
        finally:
            server.terminate()
    call(gee, "init", "fresh")
    call(gee, "validate", "--strict", cwd=project.root / "fresh")
    assert os.listdir(project.root / "fresh/.github/workflows")
