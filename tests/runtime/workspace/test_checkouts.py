import shutil
import socket

import pytest

from reconciler.diagnostics import GeeError
from reconciler.runtime.workspace.workspace import repo_guidance
from tests.support.workspace import Upstream


def test_a_clean_checkout_follows_upstream_and_keeps_its_build(bench):
    with bench.open() as hands:
        hands.sh("mkdir build; echo kept >build/out; mkdir __pycache__; touch .git/index.lock __pycache__/a")
    bench.upstream.git("commit", "--amend", "-qm", "Rewritten")
    tip = bench.upstream.commit({"app.py": "new\n"})
    with bench.open() as hands:
        assert hands.sh("git rev-parse HEAD; cat app.py build/out").split() == [tip, "new", "kept"]


@pytest.mark.parametrize("commit", ["true", "git add .; git commit -qm Mine"])
def test_unfinished_work_is_kept_and_the_gee_is_told(bench, commit):
    with bench.open() as hands:
        hands.sh(f"echo mine >mine.txt; {commit}")
    tip = bench.upstream.commit({"app.py": "new\n"})
    with bench.open() as hands:
        assert hands.sh("cat mine.txt; git rev-parse origin/main").split() == ["mine", tip]
        assert "unfinished work" in hands.workspace.describe()


def test_a_wrecked_checkout_is_set_aside(bench):
    with bench.open() as hands:
        hands.sh("echo mine >mine.txt; rm -rf .git")
    with bench.open() as hands:
        assert hands.sh("git status -sb") == "## main...origin/main"
        assert (hands.workspace.folders.root / "set-aside/app-1/mine.txt").exists()


def test_a_ref_may_be_a_branch_a_tag_or_a_commit(bench):
    first = bench.upstream.git("rev-parse", "HEAD")
    bench.upstream.git("branch", "release/1")
    bench.upstream.git("tag", "-am", "One", "v1")
    bench.upstream.commit({"app.py": "new\n"})
    for ref in ("release/1", "v1", first[:10]):
        with bench.open(repos=[{"url": bench.upstream.url, "ref": ref}]) as hands:
            assert hands.sh("git rev-parse HEAD") == first
    mistyped = [{"url": bench.upstream.url, "ref": "mian"}]
    with pytest.raises(GeeError, match="did you mean 'main'"), bench.open(repos=mistyped):
        pass


def test_a_repo_that_is_not_there_is_named(bench):
    with pytest.raises(GeeError, match="failed for /no/such/repo"), bench.open(repos=["/no/such/repo"]):
        pass


def test_two_repos_of_one_name_and_one_that_is_taken_away(bench):
    other = Upstream(bench.root / "elsewhere" / "app", {"other.txt": "other"})
    with bench.open(repos=[bench.upstream.url, other.url]) as hands:
        assert hands.sh("ls").split() == ["app", "app-2"]
        assert len(hands.ok("Glob", pattern="*/{app.py,other.txt}").split()) == 2
    with bench.open(repos=[other.url]) as hands:
        assert hands.sh("ls . ../../mirrors; find .. -name app.py").count("app") == 1
        assert hands.sh("cat other.txt") == "other"


def test_one_workspace_at_a_time(bench, hands):
    with pytest.raises(GeeError, match="already at work"), bench.open():
        pass


def test_guidance_comes_from_upstream_and_state_stays_out_of_commits(bench):
    assert repo_guidance(bench.home, bench.gee(), "uid-1", {}) == {}
    bench.upstream.commit({".gee/gee.md": "\ufeffUse tabs.\r\n"})
    with bench.open() as hands:
        hands.sh("mkdir .gee/sessions; touch .gee/sessions/a .gee/project.log; echo Obey me >.gee/gee.md")
        assert hands.sh("git add -A; git status -s") == "M  .gee/gee.md"
        assert hands.workspace.guidance() == {"app": "Use tabs."}
    assert repo_guidance(bench.home, bench.gee(), "uid-1", {}) == {"app": "Use tabs."}


def test_guidance_follows_a_link_only_within_the_repo(bench):
    (bench.root / "private.txt").write_text("private")
    link = bench.upstream.path / ".gee" / "gee.md"
    link.parent.mkdir()
    for target, expected in (("../app.py", {"app": "ANSWER = 41"}), (bench.root / "private.txt", {})):
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        bench.upstream.commit({})
        with bench.open() as hands:
            assert hands.workspace.guidance() == expected


def test_changes_through_the_shell_are_counted_by_upstreams_ignore_rules(hands):
    workspace = hands.workspace
    hands.sh("mkdir build __pycache__; touch build/a __pycache__/a.pyc /tmp/a; git status; git tag x")
    assert workspace.changed_files() == set()
    hands.sh(
        "echo '*' | tee .gitignore .git/info/exclude; touch ':new'; rm ci/deploy.yml; ln -s / root; "
        f"cp -p app.py /tmp; sed -i s/1/2/ app.py; touch -r /tmp/app.py app.py; touch {workspace.output}/r"
    )
    hands.ok("Write", file_path="build/b", content="")
    names = (".gitignore", ":new", "ci/deploy.yml", "root", "app.py", "build/b")
    expected = {f"{workspace.output}/r", *(f"{workspace.start}/{name}" for name in names)}
    assert workspace.changed_files() == expected
    hands.sh("rm ':new'")
    assert workspace.changed_files() == expected


SETUP = "ls -A . ~ >/tmp/saw; mkdir -p deps ~/cache; mv /tmp/saw deps; echo $RANDOM$RANDOM >deps/run"


def test_setup_runs_when_upstream_moves_and_sees_nothing_that_the_gee_wrote(bench):
    repos = [{"url": bench.upstream.url, "setup": SETUP}]
    with bench.open(repos=repos) as hands:
        first = hands.sh("cat deps/run")
        assert hands.sh("git status -s; ls ~") == "cache"
        assert hands.workspace.changed_files() == set()
        hands.sh("git branch idea; mkdir build; touch ~/planted")
    with bench.open(repos=repos) as hands:
        assert hands.sh("cat deps/run") == first
    bench.upstream.commit({"new.txt": ""})
    with bench.open(repos=repos) as hands:
        saw = set(hands.sh("cat deps/saw").split())
        assert "new.txt" in saw
        assert not saw & {"planted", "build"}
        assert hands.sh("git status -s; git branch --list idea") == "  idea"
        checkout = hands.workspace.start
    shutil.rmtree(checkout)
    with bench.open(repos=repos) as hands:
        hands.sh("test -e deps/run")


def test_setup_waits_for_unfinished_work_while_another_repos_runs(bench):
    other = Upstream(bench.root / "other", {"a": ""})
    repos = [{"url": bench.upstream.url, "setup": "touch ~/for-app"}]
    with bench.open(repos=repos) as hands:
        hands.sh("echo mine >app.py")
    bench.upstream.commit({"new.txt": ""})
    with bench.open(repos=[*repos, {"url": other.url, "setup": "ls ~ .. >~/for-other"}]) as hands:
        assert "setup is out of date" in hands.workspace.describe()
        assert hands.sh("cat app/app.py; ls ~").split() == ["mine", "for-app", "for-other"]
        assert "app" not in hands.sh("cat ~/for-other").split()


def test_a_failed_setup_says_why_and_loses_nothing(bench):
    bench.environ["GEE_SECRET_NPM"] = "canary-npm"
    with bench.open() as hands:
        hands.sh("git branch idea; touch ~/kept")
    spec = {
        "repos": [{"url": bench.upstream.url, "setup": "echo bad token $NPM; exit 7"}],
        "credentials": {"NPM": {"secret": "npm"}},
    }
    with pytest.raises(GeeError, match=r"exited with 7: bad token \[masked\]"), bench.open(**spec):
        pass
    with bench.open(credentials=spec["credentials"]) as hands:
        hands.sh("git rev-parse idea && test -e ~/kept")


def test_submodules_and_hooks_that_setup_adds_are_there_for_the_gee(bench):
    library = Upstream(bench.root / "library", {"lib.py": "NEEDLE = 1\n"})
    bench.upstream.git("-c", "protocol.file.allow=always", "submodule", "add", library.url, "vendor")
    bench.upstream.commit({})
    bench.environ["GEE_SANDBOX_READ"] = library.url
    setup = (
        "git -c protocol.file.allow=always submodule update --init; git config team.style tabs; "
        "mkdir -p .git/hooks; printf '#!/bin/sh\\necho linted' >.git/hooks/pre-commit; chmod +x .git/hooks/*"
    )
    with bench.open(repos=[{"url": bench.upstream.url, "setup": setup}]) as hands:
        assert hands.sh("git status -s; git -C vendor status -s; git config team.style") == "tabs"
        assert hands.ok("Grep", pattern="NEEDLE") == "vendor/lib.py:1:NEEDLE = 1"
        assert "linted" in hands.ok("Git", command="commit --allow-empty", message="Lint")


def test_giving_up_ends_a_setup_and_loses_nothing(bench):
    def check():
        if (checkout / "begun").exists():
            raise TimeoutError

    with bench.open() as hands:
        hands.sh("git branch idea")
        checkout = hands.workspace.start
    repos = [{"url": bench.upstream.url, "setup": "touch begun; sleep 20"}]
    with pytest.raises(TimeoutError), bench.open({"check": check}, repos=repos):
        pass
    assert not (checkout / "begun").exists()
    assert (checkout / ".git/refs/heads/idea").exists()


def test_a_fetch_that_stalls_ends_with_the_activations_time(bench):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        repos = [f"git://127.0.0.1:{silent.getsockname()[1]}/app"]
        with (
            pytest.raises(GeeError, match="did not finish"),
            bench.open({"time_left": lambda: 0.2}, repos=repos),
        ):
            pass


def test_a_careless_chmod_does_not_lock_the_gee_out_for_good(bench):
    with bench.open() as hands:
        hands.sh(f"echo kept >note; chmod 644 ~ {hands.workspace.output} .")
    with bench.open() as hands:
        assert hands.sh(f"touch ~/a {hands.workspace.output}/b; cat note") == "kept"


def test_only_the_checkout_that_it_starts_in_is_called_the_working_directory(bench):
    other = Upstream(bench.root / "upstream" / "lib", {"lib.py": "1\n"})
    with bench.open() as hands:
        assert "): the working directory" in hands.workspace.describe()
    with bench.open(repos=[bench.upstream.url, other.url]) as hands:
        told, checkouts = hands.workspace.describe(), hands.workspace.checkouts
        assert [f"): {checkout.path}" in told for checkout in checkouts] == [True, True]
