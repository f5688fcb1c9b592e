"""`gee diff --base`, with real git and no home."""

import shutil

import pytest

from tests.support.github import REPO, FakeGitHub
from tests.support.project import Project, gee, resource, snapshot, team, tools

NO_BASH = tools("exclude", "Bash")
LOCKED = """
    apiVersion: gee/v1
    kind: Team
    metadata: {name: locked}
    spec:
      guardrails:
        permissions:
          tools: {mode: exclude, items: [Bash]}
      gees: [%s]
"""
WITH_AND_WITHOUT_HEAD = pytest.mark.parametrize("head", [(), ("--head", "change")], ids=["worktree", "head"])


@pytest.fixture
def repo(project):
    """On the branch `change`, one commit after `main`, ann has left the team that denies her Bash."""
    project.declare(gee("ann"), gee("bob"))
    project.declare(LOCKED % "ann, bob", path="manifests/teams.yaml")
    project.commit()
    project.git("switch", "-qc", "change")
    project.declare(LOCKED % "bob", path="manifests/teams.yaml")
    project.commit()
    return project


def verdicts(project, *flags, base="main"):
    plan = project.gee("diff", "--base", base, "-o", "json", *flags).expect(1).json
    return {entry["gee"]: entry["verdict"] for entry in plan["authority"]}


@WITH_AND_WITHOUT_HEAD
def test_a_review_names_the_cause_and_makes_no_home(repo, head):
    (ann,) = repo.gee("diff", "--base", "main", "-o", "json", *head).expect(1).json["authority"]
    place = {"resource": "Team/locked", "file": "manifests/teams.yaml", "line": 8}
    assert ann == {
        "gee": "ann",
        "verdict": "wider",
        "reasons": [{"effect": "wider", "what": "tool Bash", "why": "left Team/locked", **place}],
        "max_usd_per_day": {"before": 20, "after": 20},
    }
    assert not repo.home.exists()


@WITH_AND_WITHOUT_HEAD
def test_a_tag_cannot_stand_in_for_the_base_branch(repo, head):
    repo.git("tag", "main", "change")
    repo.git("config", "core.warnAmbiguousRefs", "false")
    assert "more than one ref" in repo.gee("diff", "--base", "main", *head).expect(2).err
    assert verdicts(repo, *head, base="refs/heads/main") == {"ann": "wider"}


def test_no_change_exits_0(repo):
    repo.gee("diff", "--base", "change").expect(0)
    repo.gee("diff", "--base", "change", "--head", "main").expect(0)


def test_head_ignores_the_working_tree_and_leaves_it_alone(repo):
    repo.write("manifests/teams.yaml", "not: [valid")
    before = snapshot(repo.root / "manifests"), repo.git("status", "--porcelain"), repo.git("show-ref")
    assert verdicts(repo, "--head", "change") == {"ann": "wider"}
    assert (
        snapshot(repo.root / "manifests"),
        repo.git("status", "--porcelain"),
        repo.git("show-ref"),
    ) == before


def test_two_branches_that_each_drop_one_of_two_denials(project):
    project.declare(gee("ann", guardrails=NO_BASH))
    project.declare(team("crew", gees=["ann"], guardrails=NO_BASH), path="manifests/teams.yaml")
    project.commit()
    project.git("switch", "-qc", "first")
    project.declare(gee("ann"))
    project.commit()
    project.git("switch", "-qc", "second", "main")
    project.declare(team("crew", gees=["ann"]), path="manifests/teams.yaml")
    project.commit()
    assert "wider" not in verdicts(project, "--head", "first").values()
    assert "wider" not in verdicts(project, "--head", "second").values()

    project.git("branch", "-f", "main", "first")
    assert verdicts(project, "--head", "second") == {"ann": "wider"}


def test_what_the_base_gained_meanwhile_is_not_shown_as_removed(repo):
    repo.git("switch", "-q", "main")
    repo.declare(gee("cy"), path="manifests/cy.yaml")
    repo.commit()
    assert verdicts(repo, "--head", "change") == {"ann": "wider"}


def test_a_conflict_names_the_file(repo):
    repo.git("switch", "-q", "main")
    repo.declare(LOCKED % "ann", path="manifests/teams.yaml")
    repo.commit()
    error = repo.gee("diff", "--base", "main", "--head", "change").expect(2).err
    assert "change conflicts with main in manifests/teams.yaml" in error


def test_unrelated_histories(repo):
    repo.git("checkout", "-q", "--orphan", "other")
    repo.commit("Start again")
    assert "no history in common" in repo.gee("diff", "--base", "main", "--head", "other").expect(2).err


def test_a_shallow_clone_says_how_to_deepen_it(repo, tmp_path, monkeypatch):
    repo.git("switch", "-q", "main")
    repo.commit("Move on")
    repo.git("clone", "-q", "--depth=1", "--branch=change", repo.root.as_uri(), str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone", repo.home)
    monkeypatch.chdir(clone.root)
    review = ("diff", "--base", "main", "--head", "change")
    assert "shallow" in clone.gee(*review).expect(2).err

    clone.git("fetch", "-q", "--depth=1", "origin", "main:main")
    assert "git fetch --unshallow" in clone.gee(*review).expect(2).err
    assert verdicts(clone) == {"ann": "wider"}

    clone.git("fetch", "-q", "--unshallow")
    assert verdicts(clone, "--head", "change") == {"ann": "wider"}


@WITH_AND_WITHOUT_HEAD
@pytest.mark.parametrize(
    ("content", "warning"),
    [(None, "no manifests"), ("# Soon.", "no manifests"), ("kind: [", "manifests of main are not valid")],
)
def test_against_an_empty_or_broken_base_everything_is_new(project, head, content, warning):
    if content:
        project.write("manifests/fleet.yaml", content)
    project.commit()
    project.git("switch", "-qc", "change")
    project.declare(gee("ann"))
    project.commit()
    assert verdicts(project, *head) == {"ann": "new"}
    result = project.gee("diff", "--base", "main", "--fail-on-widening", "-o", "markdown", *head).expect(3)
    assert warning in result.err and warning in result.out


@WITH_AND_WITHOUT_HEAD
def test_a_path_or_overlay_that_the_base_lacks_hides_nothing_else(repo, head):
    repo.declare(gee("cy"), path="more/cy.yaml")
    repo.declare(gee("bob", autonomous={"level": "autonomous"}), path="prod/bob.yaml")
    repo.commit()
    flags = ("-f", "manifests", "-f", "more", "--overlay", "prod", *head)
    assert verdicts(repo, *flags) == {"ann": "wider", "bob": "wider", "cy": "new"}


@WITH_AND_WITHOUT_HEAD
def test_deleting_every_manifest_is_an_error(repo, head):
    shutil.rmtree(repo.root / "manifests")
    repo.commit()
    assert "manifests" in repo.gee("diff", "--base", "main", *head).expect(2).err


@WITH_AND_WITHOUT_HEAD
def test_from_a_subfolder_or_by_an_absolute_path(repo, head, monkeypatch):
    monkeypatch.chdir(repo.root / "manifests")
    for path in (".", "../manifests/", repo.root / "manifests"):
        assert verdicts(repo, "-f", path, *head) == {"ann": "wider"}


def test_a_deleted_resource_is_found_where_the_base_had_it(repo, monkeypatch):
    (repo.root / "manifests/teams.yaml").unlink()
    monkeypatch.chdir(repo.root / "manifests")
    assert (
        "Team/locked was deleted (teams.yaml:3)"
        in repo.gee("diff", "--base", "main", "-f", ".").expect(1).out
    )


def test_an_edit_to_an_included_file_alone_is_seen(project):
    project.declare(gee("ann", files={"skills/a": {"dir": "../skill"}}))
    project.write("skill/SKILL.md", "Look")
    project.commit()
    project.git("switch", "-qc", "change")
    project.write("skill/SKILL.md", "Look, then act")
    project.commit()
    assert verdicts(project, "--head", "change") == {"ann": "wider"}


def test_head_refuses_a_link(repo):
    repo.declare(resource("Gee", "cy"), path="elsewhere.yaml")
    (repo.root / "manifests/link.yaml").symlink_to("../elsewhere.yaml")
    repo.commit()
    assert "symbolic link" in repo.gee("diff", "--base", "main", "--head", "change").expect(2).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--base", "mian"), "did you mean 'main'?"),
        (("--base=--all",), "is not a commit"),
        (("--base", "main..change"), "is not a commit"),
        (("--base", "main", "--head", "nowhere"), "'nowhere' is not a commit"),
        (("--base", "main", "-f", "-"), "standard input"),
        (("--base", "main", "-f", ".."), "outside this git repository"),
    ],
)
def test_bad_arguments(repo, flags, message):
    assert message in repo.gee("diff", *flags).expect(2).err


ACME = resource("Fleet", "acme")
CREW = [gee(name) for name in ("ann", "bob", "cy")]


@pytest.mark.parametrize(
    ("after", "flags", "refusal"),
    [
        (CREW, (), "belongs to Fleet/acme, which these manifests lack"),
        ([*CREW, resource("Fleet", "other")], (), "renamed_from: acme"),
        ([*CREW, resource("Fleet", "other", {"renamed_from": "acme"})], (), None),
        ([ACME, gee("bob", metadata={"renamed_from": "ann"}), gee("cy")], (), "both are applied"),
        ([ACME], (), "--allow-mass-prune"),
        ([ACME], ("--allow-mass-prune",), None),
    ],
)
def test_a_review_warns_of_just_what_an_apply_would_refuse(project, after, flags, refusal):
    project.apply(ACME, *CREW)
    project.commit()
    project.declare(*after)
    review = project.gee("diff", "--base", "main", "-o", "markdown", *flags).expect(1)
    applied = project.gee("apply", "--prune", *flags).expect(2 if refusal else 0)
    assert ("would refuse" in review.out) == bool(refusal)
    assert all((refusal or "") in text for text in (review.out, review.err, applied.err))


def test_the_comment_names_its_commit_and_never_outlives_a_push_that_cannot_be_reviewed(repo, monkeypatch):
    def comment(pull_request, code):
        return repo.gee("diff", "--base", "main", "--head", "change", "--comment", pull_request).expect(code)

    with FakeGitHub() as github:
        for name, value in github.env.items():
            monkeypatch.setenv(name, value)
        url = github.add_pull()["html_url"]
        assert "does not name a pull request" in comment("", 2).err
        comment(url, 1)
        head, base = (repo.git("rev-parse", "--short=12", ref) for ref in ("change", "main"))
        assert github.comments[1][0]["body"].endswith(f"\n\nReviewed {head} merged into {base}.\n")

        repo.declare(LOCKED % "bobb", path="manifests/teams.yaml")
        repo.commit()
        comment(f"{REPO}#1", 2)
        (posted,) = github.comments[1]
        assert "could not be reviewed\n\n- `manifests/teams.yaml:8:" in posted["body"]

        error = comment("7", 2).err
        assert "the comment was not updated" in error and "did you mean 'bob'?" in error

        monkeypatch.setattr("reconciler.operations.review.branches.review", None)
        assert (
            "internal error" in repo.gee("diff", "--base", "main", "--head", "change", "--comment", url).err
        )
        assert "gee failed" in github.comments[1][0]["body"]


def test_outside_a_repository(project):
    project.declare(gee("ann"))
    assert "needs a git repository" in project.gee("diff", "--base", "main").expect(2).err


def test_before_the_first_commit_it_says_to_make_one(project):
    project.declare(gee("analyst"))
    project.git("init", "-q")
    assert "has no commit yet" in project.gee("diff", "--base", "HEAD").expect(2).err


def test_a_review_from_a_hook_in_a_subfolder_of_a_linked_worktree(project, tmp_path, monkeypatch):
    project.declare(gee("analyst"), path="ops/manifests/fleet.yaml")
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    monkeypatch.chdir(tmp_path / "linked/ops")
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git/worktrees/linked"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / ".git/worktrees/linked/index"))
    assert "No changes" in project.gee("diff", "--base", "main").expect(0).out


@WITH_AND_WITHOUT_HEAD
@pytest.mark.parametrize(
    ("path", "text", "named"),
    [
        (".github/workflows/gee-apply.yml", "overlay: prod", "gee-apply.yml"),
        (".gitea/workflows/deploy.yml", "run: gee apply --overlay prod", "deploy.yml"),
        (".github/workflows/ship.yml", 'run: "$GEE" apply', "ship.yml"),
        (".github/workflows/ship.yml", "run: python -m reconciler apply", "ship.yml"),
        (".github/workflows/fleet.yml", "run: exit 0", "fleet.yml"),
        (".github/actions/gee/action/run.sh", "exit 0", "the copy of gee"),
        (".github/workflows/docs.yml", "run: make docs", None),
    ],
)
def test_a_change_to_what_runs_gee_is_a_widening(project, head, path, text, named):
    project.declare(gee("ann"))
    project.write(".github/workflows/fleet.yml", "run: gee diff --base main --fail-on-widening")
    project.commit()
    project.git("switch", "-qc", "change")
    project.write(path, text)
    if head:
        project.commit()
    review = ("diff", "--base", "main", *head, "--fail-on-widening", "--allow-widening", "ann")
    for output in ("text", "markdown", "json"):
        said = project.gee(*review, "-o", output).expect(3 if named else 0).out
        assert not named or (named in said and "No changes" not in said)


def test_each_overlay_has_a_comment_of_its_own(repo, monkeypatch):
    repo.declare(gee("ann", description="Staging"), path="staging/ann.yaml")
    repo.commit()
    review = ("diff", "--base", "main", "--head", "change", "--comment", f"{REPO}#1")
    with FakeGitHub() as github:
        github.add_pull()
        for name, value in github.env.items():
            monkeypatch.setenv(name, value)
        for flags in (("--overlay", "staging"), (), ("--overlay", "./staging/"), ("-f", "manifests/")):
            repo.gee(*review, *flags).expect(1)
    staging, plain = (comment["body"] for comment in github.comments[1])
    assert "with the overlay `staging`" in staging and "staging" not in plain
