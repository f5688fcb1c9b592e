"""What ordinary repositories and bad days do to a checkout."""

import shutil

import pytest

from reconciler.diagnostics import GeeError
from reconciler.runtime.workspace.branches import continue_on
from reconciler.runtime.workspace.errors import NotPublished
from tests.support.workspace import Upstream, git

BRANCH = "gee/fixer/fix-it"
FIX = "echo 'ANSWER = 42' >app.py; git commit -qam Fix"
PUSHES = {"autonomous": {"pr_workflow": "draft"}}
LOCAL = ("-c", "protocol.file.allow=always")
SUBMODULES = "git submodule -q sync; git -c protocol.file.allow=always submodule -q update --init --recursive"


def review(hands):
    continue_on(hands.workspace, hands.workspace.checkouts[0], BRANCH)


def checkout(bench):
    return bench.home / ".reconciler/work/uid-1/repos/app"


def commit_rules(upstream, rules):
    """Without bringing the files that they cover into line."""
    (upstream.path / ".gitattributes").write_text(rules)
    upstream.git("add", ".gitattributes")
    upstream.git("commit", "-qm", "Add rules")
    return upstream.git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("rule", "text"),
    [("text eol=crlf", "a\r\nb\r\n"), ("text eol=crlf", "a\r\nb\n"), ("ident", "$Id: old $\n")],
)
def test_a_file_committed_against_its_attributes_is_not_the_gees_work(bench, rule, text):
    bench.upstream.commit({"run [1].bat": text})
    commit_rules(bench.upstream, f"*.bat {rule}\n")
    with bench.open(**PUSHES) as hands:
        hands.sh(f"touch *.bat; {FIX}")
        assert hands.publish(BRANCH).commits
    assert bench.upstream.git("diff", "--name-only", "main", BRANCH) == "app.py"
    tip = commit_rules(bench.upstream, f"*.bat {rule}\n*.png binary\n")
    with bench.open() as hands:
        assert hands.sh("git status -s; git rev-parse HEAD") == tip
        hands.sh("echo mine >>run*.bat")
    with bench.open() as hands:
        assert hands.sh("tail -1 *.bat") == "mine"


def test_stray_files_hold_back_neither_a_push_nor_a_review_nor_the_checkout(bench):
    with bench.open(**PUSHES) as hands:
        hands.sh(f"{FIX}; touch .coverage results.txt")
        assert hands.publish(BRANCH).commits
    tip = bench.upstream.commit({"new.txt": ""})
    with bench.open(**PUSHES) as hands:
        assert hands.sh("git rev-parse HEAD; git status -s") == f"{tip}\n?? results.txt"
        assert hands.publish(BRANCH) is None
        review(hands)
        hands.ok("Write", file_path="forgotten.py", content="")
        with pytest.raises(NotPublished, match=r"uncommitted.*forgotten\.py"):
            hands.publish(BRANCH)


@pytest.mark.parametrize("setup", [None, "touch built"])
def test_an_untracked_file_that_upstream_starts_to_track_is_kept(bench, setup):
    repos = [{"url": bench.upstream.url, "setup": setup}]
    with bench.open(repos=repos) as hands:
        hands.sh("echo mine | tee notes.txt uv.lock docs")
    bench.upstream.commit({"notes.txt": "theirs\n", "docs/a.md": ""})
    with bench.open(repos=repos) as hands:
        assert hands.sh("cat notes.txt uv.lock .git/gee/set-aside/*/{notes.txt,docs}").split() == [
            "theirs",
            *["mine"] * 3,
        ]
        assert ".git/gee/set-aside" in hands.workspace.describe()


@pytest.mark.parametrize("lost", ["index refs/heads/main", "index"])
def test_a_first_checkout_that_was_cut_short_is_made_again(bench, lost):
    with bench.open() as hands:
        hands.sh(f"rm -r ci; : >app.py; cd .git; rm {lost}; touch index.lock")
    with bench.open() as hands:
        assert hands.sh("git status -s; cat app.py ci/deploy.yml") == "ANSWER = 41\ndeploy: staging"


@pytest.mark.parametrize("damage", ["empty object", "wrong object", "HEAD", "config", "refs/heads/main"])
def test_a_damaged_mirror_is_made_again(bench, damage):
    with bench.open() as hands:
        mirror = hands.workspace.checkouts[0].mirror.path
    blob = bench.upstream.git("rev-parse", "HEAD:app.py")
    file = mirror / (f"objects/{blob[:2]}/{blob[2:]}" if "object" in damage else damage)
    file.unlink()
    file.write_bytes(b"" if damage == "empty object" else b"\0\1[")
    shutil.rmtree(checkout(bench))
    with bench.open() as hands:
        assert hands.sh("git status -s; cat app.py") == "ANSWER = 41"


def test_a_force_push_and_a_new_default_branch_make_no_work_of_old_commits(bench):
    with bench.open() as hands:
        hands.sh("echo mine >app.py; git branch release")
    bench.upstream.git("commit", "--amend", "-qm", "Rewritten")
    with bench.open() as hands:
        hands.sh("git restore app.py")
    for name in ("release/1", "main"):
        bench.upstream.git("branch", "-m", name)
        tip = bench.upstream.commit({"app.py": name})
        with bench.open() as hands:
            assert hands.sh("git branch --show-current; git rev-parse HEAD").split() == [name, tip]


def test_commits_on_no_branch_outlast_a_review(bench):
    with bench.open(**PUSHES) as hands:
        hands.sh(FIX)
        hands.publish(BRANCH)
    with bench.open() as hands:
        made = "git switch -qd main; echo $RANDOM >app.py; git commit -qam {}"
        hands.sh(f"{made.format('Tagged')}; git tag mine; {made.format('Loose')}")
        review(hands)
    with bench.open() as hands:
        assert {"Tagged", "Loose"} <= set(hands.sh("git log --all --format=%s").split())


def test_a_review_follows_a_branch_that_a_person_rebased(bench):
    with bench.open(**PUSHES) as hands:
        hands.sh(FIX)
        hands.publish(BRANCH)
        review(hands)
    bench.upstream.git("switch", "-q", BRANCH)
    bench.upstream.git("commit", "--amend", "-qm", "Reworded")
    bench.upstream.git("switch", "-q", "main")
    with bench.open() as hands:
        review(hands)
        assert hands.sh("git log -1 --format=%s") == "Reworded"


@pytest.mark.parametrize("name", ["gee", "gee/fixer", f"{BRANCH}/more"])
def test_a_branch_that_is_in_the_way_is_named(bench, name):
    bench.upstream.git("branch", name)
    with bench.open(**PUSHES) as hands:
        hands.sh(FIX)
        with pytest.raises((GeeError, NotPublished), match=f"has a branch named {name},"):
            hands.publish(BRANCH)


@pytest.fixture
def library(bench):
    library = Upstream(bench.root / "upstream" / "lib.git", {"lib.py": "1\n"})
    bench.upstream.git(*LOCAL, "submodule", "add", "../lib.git", "vendor")
    bench.upstream.commit({})
    bench.environ["GEE_SANDBOX_READ"] = library.url
    return library


def with_setup(bench):
    return bench.open(repos=[{"url": bench.upstream.url, "setup": SUBMODULES}], **PUSHES)


def test_a_submodule_follows_every_switch_of_branch(bench, library):
    with with_setup(bench) as hands:
        hands.sh(FIX)
        hands.publish(BRANCH)
    library.commit({"lib.py": "2\n"})
    git(bench.upstream.path / "vendor", *LOCAL, "pull", "-q")
    bench.upstream.commit({})
    for _ in range(2):
        with with_setup(bench) as hands:
            assert hands.sh("git status -s; cat vendor/lib.py") == "2"
            review(hands)
            assert hands.sh("git status -s; cat vendor/lib.py") == "1"
    bench.upstream.git("rm", "-q", "vendor")
    bench.upstream.commit({})
    with with_setup(bench) as hands:
        assert hands.sh("git status -s; ls").split() == ["app.py", "ci"]
        review(hands)
        assert hands.sh("git status -s; cat vendor/lib.py") == "1"


def test_commits_and_stashes_in_a_submodule_outlast_setup(bench, library):
    with with_setup(bench) as hands:
        hands.sh("cd vendor; echo 3 >lib.py; git commit -qam Inner; echo 4 >lib.py; git stash; touch note")
        hands.sh("cd ..; git commit -qam Outer")
        hands.publish(BRANCH)
    bench.upstream.commit({"new.txt": ""})
    with with_setup(bench) as hands:
        assert hands.sh("cat new.txt vendor/lib.py vendor/note; git -C vendor show stash:lib.py") == "1\n4"
        review(hands)
        assert hands.sh("cat vendor/lib.py") == "3"


def test_an_expanded_id_is_found_however_long_the_checkout_takes(bench):
    """Git reads a file that it has just written only if it wrote the index in the same second."""
    with bench.open() as hands:
        hands.sh("git config filter.slow.smudge 'sleep 1.2; cat'")
    bench.upstream.commit({"run.bat": "$Id: old $\n", "z.txt": "Last\n"})
    commit_rules(bench.upstream, "*.bat ident\nz.txt filter=slow\n")
    with bench.open(**PUSHES) as hands:
        hands.sh(f"touch *.bat; {FIX}")
        assert hands.publish(BRANCH).commits
    assert bench.upstream.git("diff", "--name-only", "main", BRANCH) == "app.py"
