import pytest

from reconciler.runtime.workspace.errors import NotPublished

BRANCH = "gee/fixer/fix-it"
FIX = "echo 'ANSWER = 42' >app.py; git commit -qam Fix"
DRAFT = {"autonomous": {"pr_workflow": "draft"}}
WORKFLOW = ".github/workflows/test.yml"


def adding(path):
    return f"mkdir -p $(dirname {path}); echo x >>{path}; git add .; git commit -qm Add"


def test_no_way_of_changing_ci_configuration_is_pushed(bench):
    bench.upstream.commit({WORKFLOW: "on: push\n", "tools/deploy/action.yml": "runs: x\n"})
    (bench.upstream.path / ".github/actions").symlink_to("../tools")
    bench.upstream.git("add", ".")
    bench.upstream.git("commit", "-qm", "Link")
    with bench.open(**DRAFT) as hands:
        start = hands.sh("git rev-parse HEAD")
        bench.upstream.commit({WORKFLOW: "on: pull_request\n"})
        hands.publish(BRANCH)
        for way in (
            adding(WORKFLOW),
            adding(".gitea/workflows/x.yml"),
            adding(".Forgejo/Workflows/x.yml"),
            adding(".gitlab-ci.yml"),
            adding(".gitlab/ci/deploy.yml"),
            adding(".gitea/actions/deploy/action.yml"),
            adding("ci/deploy.gitlab-ci.yml"),
            adding("tools/deploy/action.yml"),
            f"{adding(WORKFLOW)}; git revert --no-edit HEAD",
            f"git mv {WORKFLOW} out.yml; git commit -qm Out",
            f"git rm -q {WORKFLOW}; git commit -qm Delete",
            "ln -s elsewhere .gitea; git add .; git commit -qm Link",
            "git merge -s ours -m Drop origin/main",
        ):
            hands.sh(f"set -e; git reset -q --hard {start}; {FIX}; {way}")
            with pytest.raises(NotPublished, match="needs `may_edit_ci: true`"):
                hands.publish(BRANCH)
        assert BRANCH not in bench.upstream.git("branch")
        others = f"{adding('.github/CODEOWNERS')}; {adding('docs/.github/workflows/example.yml')}"
        hands.sh(f"set -e; git reset -q --hard {start}; {others}; git merge -m 'Catch up' origin/main")
        assert hands.publish(BRANCH).commits


def test_may_edit_ci_allows_it_but_lifts_no_protected_path(bench):
    with bench.open(**DRAFT, may_edit_ci=True, guardrails={"protected_paths": [".gitea/"]}) as hands:
        hands.sh(adding(".github/actions/deploy/action.yml"))
        assert hands.publish(BRANCH).commits
        hands.sh(adding(".gitea/workflows/x.yml"))
        with pytest.raises(NotPublished, match="protected by"):
            hands.publish(BRANCH)
