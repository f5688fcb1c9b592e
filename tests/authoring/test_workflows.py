"""The shell steps of the workflows that `gee init` writes, and of the action, really run."""

import json
import os
import shutil
import subprocess
from importlib.metadata import distributions
from itertools import count

import pytest
from packaging.utils import canonicalize_name

from tests.support.actions import ACTION, Runner, copy_action, pinned, read_yaml, unmet
from tests.support.github import REPO, TOKEN, FakeGitHub
from tests.support.model import say
from tests.support.project import REPOSITORY, gee, resource, snapshot

pytestmark = pytest.mark.slow

LABELED = {"github.event.action": "labeled", "github.event.label.name": "accept-widening"}


class Hosted:
    """The starter repository, with a pull request on the fake GitHub."""

    def __init__(self, project, github, folder):
        self.project, self.github = project, github
        self._folders = (folder / f"job {number}" for number in count())
        self.event = {}
        github.add_pull()

    def propose(self, path, old, new):
        self.project.git("switch", "-q", "-C", "change", "main")
        text = (self.project.root / path).read_text()
        assert old in text
        self.project.write(path, text.replace(old, new))
        self.event = {
            "github.token": TOKEN,
            "github.event.action": "synchronize",
            "github.event.pull_request.number": 1,
            "github.event.pull_request.base.ref": "main",
            "github.event.pull_request.head.sha": self.project.commit(),
        }
        self.project.git("switch", "-q", "main")

    def runner(self, event=None, env=None, **options):
        env = {"GITHUB_API_URL": self.github.url, "GITHUB_REPOSITORY": REPO, **(env or {})}
        context = self.event | (event or {})
        return Runner(next(self._folders), self.project.root, context=context, env=env, **options)

    def run(self, workflow, event=None):
        return self.runner(event).run_workflow(self.project.root / f".github/workflows/gee-{workflow}.yml")

    def run_action(self, **inputs):
        return self.runner().run_steps([{"uses": "actions/checkout@v6"}, {"uses": ACTION, "with": inputs}])


@pytest.fixture
def hosted(project, tmp_path):
    project.gee("init", "--action", ACTION).expect(0)
    project.commit("Start the fleet")
    with FakeGitHub() as github:
        yield Hosted(project, github, tmp_path)


def test_a_widening_fails_until_the_label_is_added_for_that_commit(hosted):
    hosted.propose("manifests/research.yaml", "gees: [analyst]", "gees: []")
    refused = hosted.run("review", LABELED | {"github.event.action": "unlabeled"}).expect(3)
    assert "add the label accept-widening" in refused.summary
    accepted = hosted.run("review", LABELED).expect(0)
    (comment,) = hosted.github.comments[1]
    for text in (refused.summary, accepted.summary, comment["body"]):
        assert "wider" in text and "Team/research" in text


def test_an_acceptance_outlives_another_label_but_not_its_removal_or_a_push(hosted):
    other = LABELED | {"github.event.label.name": "docs"}
    hosted.propose("manifests/research.yaml", "gees: [analyst]", "gees: []")
    hosted.run("review", other).expect(3)
    hosted.run("review", LABELED).expect(0)
    hosted.run("review", other).expect(0)
    assert "**Accepted** for commit" in hosted.github.comments[1][0]["body"]
    hosted.run("review", LABELED | {"github.event.action": "unlabeled"}).expect(3)
    hosted.run("review", other).expect(3)
    hosted.run("review", LABELED).expect(0)
    hosted.propose("manifests/research.yaml", "gees: [analyst]", "gees: []  # Another commit")
    hosted.run("review", other).expect(3)


def test_a_label_cancels_no_run(hosted):
    concurrency = read_yaml(hosted.project.root / ".github/workflows/gee-review.yml")["concurrency"]
    only_pushes_share = """contains(fromJSON('["opened", "synchronize"]'), github.event.action) && 'push'"""
    assert f"{only_pushes_share} || github.run_id" in concurrency["group"]
    assert concurrency["cancel-in-progress"] == "${{ github.event.action == 'synchronize' }}"


def test_a_fork_gets_the_summary_and_another_label_accepts_nothing(hosted):
    hosted.github.read_only = True
    hosted.propose("manifests/research.yaml", "[Read,", "[Edit, Read,")
    outcome = hosted.run("review", LABELED | {"github.event.label.name": "$(touch ran) *"}).expect(3)
    assert "::warning::The review could not be posted" in outcome.log
    assert outcome.summary.count("Edit") and not hosted.github.comments[1]


def test_an_allowed_widening_needs_no_label(hosted):
    hosted.propose("manifests/research.yaml", "gees: [analyst]", "gees: []")
    (job,) = read_yaml(hosted.project.root / ".github/workflows/gee-review.yml")["jobs"].values()
    for allowed, code in (("team:*", 3), ("team:*\nanalyst", 0)):
        review = {"uses": ACTION, "with": {"allow-widening": allowed}}
        hosted.runner().run_steps([job["steps"][0], review]).expect(code)


def test_a_narrowing_passes(hosted):
    hosted.propose("manifests/research.yaml", "per_day: 2", "per_day: 1")
    assert "narrower" in hosted.run("review", {"github.token": ""}).expect(0).summary


def test_a_broken_manifest_is_annotated_and_no_label_accepts_it(hosted):
    hosted.propose("manifests/research.yaml", "[analyst]", "[analist]")
    outcome = hosted.run("review", LABELED | {"github.token": ""}).expect(2)
    assert "::error file=manifests/research.yaml,line=8" in outcome.log
    assert "\n      did you mean 'analyst'?" in outcome.summary


def test_a_merge_is_applied_with_prune_and_drift_is_reported(hosted, project):
    project.declare(gee("retired"), path="manifests/retired.yaml")
    project.apply()
    (project.root / "manifests/retired.yaml").unlink()
    assert "Gee/retired" in hosted.run("apply").expect(0).summary
    assert not (project.home / "modes/retired").exists()
    hosted.run("drift").expect(0)

    (project.home / "modes/analyst/mission.md").write_text("Edited by hand.")
    before = snapshot(project.home / "modes")
    assert "Gee/analyst" in hosted.run("drift").expect(1).summary
    assert snapshot(project.home / "modes") == before


def test_the_path_the_overlay_and_the_home_are_passed_as_text(hosted, project, tmp_path):
    project.declare(gee("solo"), path="my fleet/$(x)/solo.yaml")
    project.declare(gee("solo", description="Overlaid"), path="over lay/solo.yaml")
    project.commit()
    home = tmp_path / "another home"
    hosted.run_action(command="apply", path="my fleet/$(x)", overlay="over lay", home=home).expect(0)
    assert "Overlaid" in (home / "modes/solo/mode.json").read_text()


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"command": "destroy"}, "must be review, validate, test, apply or drift"),
        ({"command": "review"}, "needs a pull_request event"),
        ({"executable": "no-such-gee"}, "gee was not found"),
    ],
)
def test_a_misused_action_says_so(hosted, inputs, said):
    assert said in hosted.run_action(**inputs).expect(2).summary


def test_a_copy_of_gee_in_the_repository_is_asked_for_and_then_installed(hosted, project):
    shutil.rmtree(project.root / ".github")
    project.gee("init").expect(0)
    project.commit()
    assert "Copy gee's source into" in hosted.run("review").expect(1).log

    copy_action(project.root / ".github/actions/gee")
    for name in ("venv.py", "pip.py", "sitecustomize.py", "typer.py", "reconciler.py"):
        project.write(name, "raise SystemExit('code from the checkout ran')")
    project.write("pip.conf", "[global]\nno-index = true\n")
    project.write("uv.toml", "no-index = true\n")
    project.commit()
    runner = hosted.runner(installs=True)
    runner.env["PYTHONPATH"] = str(runner.workspace)
    steps = [
        {"uses": "actions/checkout@v6"},
        {"uses": "./.github/actions/gee", "with": {"command": "apply"}},
        {"run": '"$RUNNER_TEMP/gee-action/bin/gee" init "$RUNNER_TEMP/fleet"'},
        {"run": '"$RUNNER_TEMP/gee-action/bin/gee" status'},
    ]
    assert "Gee/analyst" in runner.run_steps(steps).expect(0).summary
    assert len(list(runner.temp.glob("fleet/.github/workflows/*"))) == 4
    assert_installed(runner, "review.txt", "runtime.txt")


def assert_installed(runner, *files):
    """Just what they pin, and all that those packages require."""
    libraries = map(str, runner.temp.glob("gee-action/lib/*/site-packages"))
    found = {canonicalize_name(package.name): package for package in distributions(path=list(libraries))}
    found = {name: package for name, package in found.items() if name not in ("pip", "setuptools")}
    versions = {name: package.version for name, package in found.items()}
    assert versions == pinned("installer.txt", *files)
    for package in found.values():
        assert not unmet(package.requires or (), versions), package.name


def test_a_review_works_with_only_the_packages_that_are_installed_for_it(hosted, project):
    """The sample fleet has templates, includes, skills, schedules and Triggers."""
    shutil.rmtree(project.root / "manifests")
    shutil.copytree(REPOSITORY / "manifests", project.root / "manifests")
    rules = [{"deny": ["Bash"], "matching": ["curl *"]}, {"ask": ["Bash"], "during": {"days": ["sun"]}}]
    ann = gee("ann", guardrails={"call_rules": rules}, autonomous={"heartbeat_cron": "0 9 * * *"})
    test = resource("Test", "greets", gee="ann", given={"message": "Hello"}, expect=[{"says": "hello"}])
    project.write("manifests/ann.yaml", json.dumps([ann, test]))
    project.commit()
    hosted.propose("manifests/ann.yaml", 'curl *"]', 'curl -d *"]')
    runner = hosted.runner(installs=True)
    outcome = runner.run_workflow(project.root / ".github/workflows/gee-review.yml").expect(3)
    assert "curl -d" in hosted.github.comments[1][0]["body"] and "::warning::" not in outcome.log
    assert_installed(runner, "review.txt")
    assert not {"anthropic", "sqlalchemy", "cryptography"} & pinned("review.txt").keys()

    installed = str(runner.temp / "gee-action/bin/gee")

    def review(code, event=None):
        steps = [{"uses": "actions/checkout@v6", "with": {"fetch-depth": 0}}]
        steps += [{"uses": ACTION, "with": {"executable": installed}}]
        outcome = hosted.runner(event).run_steps(steps).expect(code)
        assert "::warning::" not in outcome.log and "internal error" not in outcome.log
        return hosted.github.comments[1][0]["body"]

    assert "**Accepted**" in review(0, LABELED)
    hosted.propose("manifests/ann.yaml", "0 9 * * *", "0 * * * *")
    assert "0 * * * *" in review(0, LABELED)
    hosted.propose("manifests/templates.yaml", "model: sonnet", "model: opus")
    assert "opus" in review(0, LABELED)
    hosted.propose("manifests/text/guidance.md", ".", ". Be brief.")
    assert "Be brief." in review(0, LABELED)
    hosted.propose("manifests/templates.yaml", "model: sonnet", "modle: sonnet")
    assert "modle" in review(2)

    models = {"models": {"mode": "exclude", "items": ["sonnet"]}}
    project.declare(resource("Guardrail", "cheap", applies_to="all", permissions=models), path="policy.yaml")
    for command in (["validate"], ["diff", "--base=main"]):
        done = subprocess.run([installed, *command, "--policy=policy.yaml"], capture_output=True, text=True)
        assert done.returncode == 2 and "Policy/cheap" in done.stderr, done.stderr


def test_the_review_runs_for_a_retargeted_pull_request_and_in_a_merge_queue(hosted):
    workflow = hosted.project.root / ".github/workflows/gee-review.yml"
    events = read_yaml(workflow)["on"]
    assert "edited" in events["pull_request"]["types"] and "merge_group" in events
    queue = {"GITHUB_EVENT_NAME": "merge_group"}
    hosted.runner(env=queue).run_workflow(workflow).expect(0)
    hosted.project.write("manifests/broken.yaml", "kind: Nothing\n")
    hosted.project.commit()
    hosted.runner(env=queue).run_workflow(workflow).expect(2)


def test_the_key_runs_tests_and_a_pull_request_cannot_price_or_move_the_model(hosted, model, sandbox):
    workflow = read_yaml(hosted.project.root / ".github/workflows/gee-test.yml")
    job = workflow["jobs"]["test"]
    assert list(workflow["on"]) == ["pull_request"] and job["permissions"] == {"contents": "read"}
    assert job["if"] == "needs.key.outputs.present == 'true'"

    def run(key=os.environ["ANTHROPIC_API_KEY"]):
        runner = hosted.runner({"secrets.ANTHROPIC_API_KEY": key}, {"ANTHROPIC_API_KEY": ""})
        return runner.run_steps(job["steps"][1:])  # The first installs bubblewrap, as root.

    def with_test(expected):
        spec = {"gee": "analyst", "given": {"message": "Hello"}, "expect": [{"says": expected}]}
        return f"{json.dumps(resource('Test', 'greets', **spec))}\n---\napiVersion: gee/v1\nkind: Fleet"

    start = "apiVersion: gee/v1\nkind: Fleet"
    model.script(then=say("::warning::Hello"))
    hosted.propose("manifests/fleet.yaml", start, with_test("*hello"))
    assert "1 Test: 1 passed" in run().expect(0).summary
    assert "ANTHROPIC_API_KEY" in run(key="").expect(2).summary
    hosted.propose("manifests/fleet.yaml", start, with_test("goodbye"))
    failed = run().expect(1)
    assert "::warning::Hello" in failed.summary and "::warning::" not in failed.log

    asked = len(model.requests)
    free = "guidance: Hi.\n  models: {sonnet: {usd_per_mtok: {input: 0, output: 0}}}"
    hosted.propose("manifests/fleet.yaml", "timezone: UTC", free)
    assert "defines the model sonnet anew" in run().expect(2).summary and len(model.requests) == asked
