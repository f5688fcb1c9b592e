import pytest

from reconciler.diagnostics import GeeError
from reconciler.resolve.patterns import covers_path
from reconciler.runtime.workspace.branches import branch_name, continue_on
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.publishing import find_checkout

BRANCH = "gee/fixer/fix-it"
FIX = "echo 'ANSWER = 42' >app.py; git commit -qam Fix"
SPEC = {"autonomous": {"pr_workflow": "draft"}, "guardrails": {"protected_paths": ["ci/**"]}}


def push(hands, branch=BRANCH):
    return hands.publish(branch)


def branches(bench):
    return bench.upstream.git("branch", "--format=%(refname:short)").split()


def add_to_branch(bench, files):
    bench.upstream.git("switch", "-q", BRANCH)
    commit = bench.upstream.commit(files)
    bench.upstream.git("switch", "-q", "main")
    return commit


@pytest.fixture
def hands(bench):
    with bench.open(**SPEC) as hands:
        yield hands


def test_commits_reach_the_gees_branch_and_nothing_else_does(bench, hands):
    main = bench.upstream.git("rev-parse", "main")
    tip = hands.sh(f"{FIX}; git tag -am v1 v1; git rev-parse HEAD")
    assert push(hands).commits == [tip]
    assert bench.upstream.git("show-ref") == f"{tip} refs/heads/{BRANCH}\n{main} refs/heads/main"
    assert push(hands)[-2:] == (tip, ())
    hands.sh("git commit -q --amend -m 'The same work again'")
    assert push(hands)[-2:] == (tip, ())


def test_no_change_at_all_pushes_nothing(bench, hands):
    assert push(hands) is None
    hands.sh(f"{FIX}; git revert --no-edit HEAD")
    assert push(hands) is None
    assert branches(bench) == ["main"]


def test_uncommitted_work_is_not_taken_for_no_change(hands):
    for change in ("touch new.py", "rm new.py; echo >app.py"):
        hands.sh(change)
        with pytest.raises(NotPublished, match="uncommitted"):
            push(hands)


def test_only_the_gees_own_branches_can_be_pushed(bench, hands):
    hands.sh(FIX)
    for branch in ("main", "gee/other/fix", "gee/fixer/", "gee/fixer/../../main", "gee/fixer/a:main"):
        with pytest.raises(NotPublished, match="pushes only to gee/fixer/"):
            push(hands, branch)
    hands.error("Bash", command="git push origin HEAD:x")
    hands.error("Bash", command=f"git push {hands.workspace.checkouts[0].mirror.path} HEAD:x")
    assert branches(bench) == ["main"]


def test_off_never_pushes(bench):
    with bench.open() as hands:
        hands.sh(FIX)
        with pytest.raises(NotPublished, match="is off"):
            push(hands)


def test_every_way_of_touching_a_protected_path_is_refused(bench, hands):
    start = hands.sh("git rev-parse HEAD")
    bench.upstream.commit({"ci/deploy.yml": "deploy: reviewed\n"})
    push(hands)
    for way in (
        "echo x >ci/deploy.yml; git commit -qam Edit",
        "echo x >ci/deploy.yml; git commit -qam Edit; git revert --no-edit HEAD",
        "git mv ci/deploy.yml out.yml; git commit -qm Out",
        "git mv .gitignore 'ci/é\n.yml'; git commit -qm In",
        "chmod +x ci/deploy.yml; git commit -qam Mode",
        "git merge --no-commit origin/main; echo x >ci/new.yml; git add .; git commit -qm Invent",
        "git merge -s ours -m Drop origin/main",
        "echo x >ci/deploy.yml; git commit -qam Hide; git replace HEAD HEAD~",
    ):
        hands.sh(f"set -e; git reset -q --hard {start}; {FIX}; {way}")
        hands.sh("git stash -q")
        with pytest.raises(NotPublished, match=r"protected by ci/\*\*"):
            push(hands)
    assert branches(bench) == ["main"]
    hands.sh(f"git reset -q --hard {start}; {FIX}; git merge -m 'Catch up' origin/main")
    assert push(hands).commits


def test_session_files_stay_in_though_guidance_may_change(hands):
    hands.sh("mkdir .gee; echo Rules >.gee/gee.md; echo Talk >.gee/state.json; git add .; git commit -qm A")
    assert push(hands).commits
    hands.sh("git add -f .gee; git commit -qm Force")
    with pytest.raises(NotPublished, match=r"\.gee/state\.json .* \(a session's own file"):
        push(hands)


def test_other_work_is_not_carried_onto_a_branch(hands):
    hands.sh(FIX)
    push(hands)
    hands.sh("touch other-work.py")
    with pytest.raises(NotPublished, match="belong to other work"):
        continue_on(hands.workspace, find_checkout(hands.workspace), BRANCH)


def test_a_malformed_tree_is_refused(hands):
    tree = "$( (git ls-tree HEAD; git ls-tree HEAD ci) | git mktree)"
    hands.sh(f"git update-ref HEAD $(git commit-tree -p HEAD -m Twice {tree})")
    hands.sh("git update-ref HEAD $(git commit-tree -p HEAD -m Mended HEAD~^{tree})")
    hands.sh(FIX)
    with pytest.raises(NotPublished, match=r"damaged.*duplicateEntries"):
        push(hands)


def test_an_unrelated_history_is_refused(hands):
    hands.sh("git checkout -q --orphan other; git commit -qm Root")
    with pytest.raises(NotPublished, match="share no history"):
        push(hands)


def test_a_persons_commit_on_the_branch_is_never_overwritten(bench, hands):
    hands.sh(FIX)
    push(hands)
    theirs = add_to_branch(bench, {"ci/deploy.yml": "by a person\n"})
    hands.sh("echo more >>app.py; git commit -qam More")
    with pytest.raises(NotPublished, match=f"git merge origin/{BRANCH}"):
        push(hands)
    assert bench.upstream.git("rev-parse", BRANCH) == theirs
    hands.ok("Git", command="merge", args=f"origin/{BRANCH}")
    assert push(hands).commits


def test_the_next_activation_starts_afresh_or_goes_on_with_the_branch(bench):
    with bench.open(**SPEC) as hands:
        hands.sh(FIX)
        push(hands)
    theirs = add_to_branch(bench, {"review.txt": "please"})
    with bench.open(**SPEC) as hands:
        assert hands.sh("cat app.py") == "ANSWER = 41"
        continue_on(hands.workspace, find_checkout(hands.workspace, "app"), BRANCH)
        assert hands.workspace.changed_files() == set()
        hands.sh("echo done >review.txt; git commit -qam Answer")
        assert push(hands).commits
    assert bench.upstream.git("rev-parse", f"{BRANCH}~") == theirs


def test_a_committed_credential_stays_in(bench):
    bench.environ["GEE_SECRET_NPM"] = "canary-0123456789abcdef"
    with bench.open(credentials={"NPM_TOKEN": {"secret": "npm"}}, **SPEC) as hands:
        hands.sh(f"echo token=$NPM_TOKEN >.npmrc; git add .; git commit -qm Oops; git rm .npmrc; {FIX}")
        with pytest.raises(NotPublished, match="the value of NPM_TOKEN"):
            push(hands)


def test_a_refusal_by_the_remote_gives_its_words(bench, hands):
    hook = bench.upstream.path / ".git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho frozen for release >&2; exit 1\n")
    hook.chmod(0o755)
    hands.sh(FIX)
    with pytest.raises(GeeError, match="frozen for release"):
        push(hands)


@pytest.mark.parametrize(
    ("pattern", "covered", "spared"),
    [
        (".github/workflows/**", ".GitHub/workflows/a/b.yml", ".github/workflows.md"),
        ("manifests/", "deep/manifests/a.yaml", "manifests.md"),
        ("./manifests", "manifests/a.yaml", "deep/manifests/a.yaml"),
        ("/Makefile", "Makefile", "sub/Makefile"),
        ("*.{pem,key}", "a/.b.pem", "a.pem.md"),
        ("src/*.py", "src/a.py", "src/deep/a.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/page.tsx"),
    ],
)
def test_patterns(pattern, covered, spared):
    assert covers_path(pattern, covered)
    assert not covers_path(pattern, spared)


def test_branch_names():
    assert branch_name("fixer", "Fix the café's  ../login.lock") == "gee/fixer/fix-the-cafe-s-login-lock"
    titles = ("修复 bug", "添加 bug", "!!!", "x" * 99 + "a", "x" * 99 + "b")
    names = {branch_name("fixer", title).removeprefix("gee/fixer/") for title in titles}
    assert len(names) == len(titles)
    assert all(len(name) <= 60 and name[0].isalnum() for name in names)


def test_no_commit_message_closes_an_issue(bench, hands):
    hands.sh(FIX)
    for words in ("Fixes #12", "closes: acme/app#3", "Resolved https://example.com/acme/app/issues/4"):
        hands.sh(f"git commit -q --amend -m Subject -m '{words}'")
        with pytest.raises(NotPublished, match=f"would close .*{words}"):
            push(hands)
    assert branches(bench) == ["main"]
    hands.sh("git commit -q --amend -m 'Fix the prefix #12 found' -m 'Refs #12'")
    assert push(hands).commits
