"""What the action installs. test_workflows.py installs it for real, from pip's index."""

import re
import runpy
import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.utils import canonicalize_name

from tests.support.actions import Runner, copy_action, pinned, unmet
from tests.support.project import REPOSITORY

FILES = ("installer.txt", "review.txt", "runtime.txt")
REVIEWING = (
    *("cli.commands.validate", "cli.shortcut", "operations.review.branches", "operations.review.comment"),
    *("report.graph", "report.markdown", "report.plan"),
)


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize(
    ("system", "machine"), [("linux", "x86_64"), ("darwin", "x86_64"), ("darwin", "arm64")]
)
def test_the_pins_satisfy_pyproject(python, system, machine):
    platform = {"sys_platform": system, "platform_machine": machine}
    platform |= {"python_version": python, "python_full_version": f"{python}.0"}
    dependencies = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not unmet(dependencies, pinned(*FILES, **platform), **platform), "run `make pins`"


@pytest.mark.parametrize("name", FILES)
def test_each_pin_is_one_version_with_hashes_and_names_no_host(name):
    pin = r"[\w-]+==[\w.]+( ; [\w .'=!<>()]+)?( \\\n    --hash=sha256:[0-9a-f]{64})+\n"
    assert re.fullmatch(rf"#[^\n:]*\n({pin})+", (REPOSITORY / "action" / name).read_text())


def test_whatever_a_review_may_import_is_pinned_for_it():
    """Imports inside functions count, so this covers the paths that no test takes."""
    graph = grimp.build_graph(
        "reconciler", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    modules = set().union(*(graph.find_upstream_modules(f"reconciler.{name}") for name in REVIEWING))
    libraries = {name for name in modules if "." not in name} - {"reconciler", *sys.stdlib_module_names}
    providers = packages_distributions()
    needed = {canonicalize_name(providers[name][0]) for name in libraries}
    assert "tree-sitter-bash" in needed
    assert needed <= pinned("review.txt").keys(), "see NOT_FOR_REVIEW in scripts/pin_action.py"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["installer.txt", "review.txt"])
def test_a_wheel_that_is_not_the_pinned_one_is_refused(tmp_path, name):
    runner = Runner(tmp_path, None, installs=True)
    copy_action(runner.workspace / "gee")
    pins = runner.workspace / "gee/action" / name
    pins.write_text(re.sub("sha256:[0-9a-f]{8}", "sha256:00000000", pins.read_text()))
    outcome = runner.run_steps([{"uses": "./gee"}]).expect(1)
    assert "sha256:00000000" in outcome.log.replace("sha256 ", "sha256:")
    assert "::error::gee's libraries" in outcome.log and not (runner.temp / "gee-action/bin/gee").exists()


def test_uv_is_sent_to_the_mirror_that_pip_is_set_up_for(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = http://127.0.0.1:1/simple\ncert = /roots.pem\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_CERT", "/other roots.pem")
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    installer = runpy.run_path(str(REPOSITORY / "action/install.py"))
    assert installer["mirror_variables"]([sys.executable, "-m", "pip"]) == {
        "UV_DEFAULT_INDEX": "http://127.0.0.1:1/simple",
        "SSL_CERT_FILE": "/other roots.pem",
    }
