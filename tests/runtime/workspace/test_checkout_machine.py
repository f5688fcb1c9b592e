"""Whatever happens upstream, and wherever a kill falls, a Gee loses no commit and its checkout recovers."""

import shutil
from contextlib import suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from reconciler.runtime.workspace.branches import continue_on
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.sandbox.sandbox import Sandbox
from tests.support.programs import require
from tests.support.workspace import Bench, Upstream, git

LOCAL = ("-c", "protocol.file.allow=always")
SETUP = "git -c protocol.file.allow=always submodule -q update --init --recursive"
# Stands in for git. It kills its caller when the number in the fuse runs out.
FUSED_GIT = """#!/bin/sh
if [ -s {fuse} ] && grep -qs inside.checkout /proc/$PPID/cmdline; then
  left=$(($(cat {fuse}) - 1)); echo $left >{fuse}
  if [ $left = 0 ]; then {git} "$@"; kill -9 $PPID; fi
fi
exec {git} "$@"
"""


class Killed(BaseException):
    pass


class Checkouts(RuleBasedStateMachine):
    def __init__(self, root):
        super().__init__()
        bench = self.bench = Bench(root)
        self.library = Upstream(root / "upstream" / "lib.git", {"lib.py": "0\n"})
        bench.upstream.git(*LOCAL, "submodule", "add", "../lib.git", "vendor")
        bench.upstream.commit({})
        self.work = bench.home / ".reconciler/work/uid-1"
        self.fuse = self.work / "outbox/fuse"
        (root / "bin").mkdir()
        (root / "bin/git").write_text(FUSED_GIT.format(fuse=self.fuse, git=shutil.which("git")))
        (root / "bin/git").chmod(0o755)
        bench.environ |= {"GEE_SANDBOX_READ": self.library.url, "PATH": f"{root}/bin:{bench.environ['PATH']}"}
        self.number, self.branches, self.commits, self.notes = 0, [], [], []
        with self.open():
            pass

    def open(self):
        repos = [{"url": self.bench.upstream.url, "setup": SETUP}]
        return self.bench.open(repos=repos, autonomous={"pr_workflow": "draft"})

    def fresh(self):
        self.number += 1
        return f"file-{self.number}"

    @rule(force=st.booleans())
    def upstream_pushes(self, force):
        upstream = self.bench.upstream
        if force:
            upstream.git("commit", "--amend", "-qm", self.fresh())
        upstream.commit({self.fresh(): "theirs\n"})

    @rule()
    def upstream_bumps_the_submodule(self):
        self.library.commit({"lib.py": self.fresh()})
        git(self.bench.upstream.path / "vendor", *LOCAL, "pull", "-q")
        self.bench.upstream.commit({})

    @rule(in_submodule=st.booleans(), publish=st.booleans())
    def the_gee_works(self, in_submodule, publish):
        name = self.fresh()
        with self.open() as hands:
            commit = f"echo mine >{name}; git add {name}; git commit -qm {name}; git rev-parse HEAD"
            if in_submodule:
                self.commits.append(("vendor", hands.sh(f"(cd vendor; {commit}); git add vendor")))
            self.commits.append((".", hands.sh(f"echo kept >{name}.note; {commit}")))
            self.notes.append(f"{name}.note")
            if publish:
                assert hands.publish(f"gee/fixer/{name}").commits
                self.branches.append(f"gee/fixer/{name}")

    @precondition(lambda self: self.branches)
    @rule(data=st.data(), after=st.none() | st.integers(1, 40))
    def a_review_comes(self, data, after):
        with suppress(Killed), self.open() as hands:
            self.fuse.write_text(str(after or ""))
            branch = data.draw(st.sampled_from(self.branches))
            continue_on(hands.workspace, hands.workspace.checkouts[0], branch)
            self.fuse.write_text("")
            assert hands.sh("git branch --show-current") == branch
        self.fuse.write_text("")

    @rule(after=st.integers(1, 90))
    def a_kill_falls_while_the_checkout_moves(self, after):
        self.bench.upstream.commit({self.fresh(): "theirs\n"})
        self.fuse.write_text(str(after))
        with suppress(Killed), self.open():
            pass
        self.fuse.write_text("")

    def teardown(self):
        self.fuse.write_text("")
        for _ in range(3):  # HEAD and the base branch may each hold unpublished work.
            with self.open() as hands, suppress(NotPublished):
                hands.publish(f"gee/fixer/{self.fresh()}")
        with self.open() as hands:
            assert hands.sh("git rev-parse HEAD") == self.bench.upstream.git("rev-parse", "main")
            assert hands.sh("git status -s -uno --ignore-submodules=untracked") == "(no output)"
            assert hands.sh("cat vendor/lib.py") == (self.library.path / "lib.py").read_text().strip()
            for folder, commit in self.commits:
                assert hands.sh(f"git -C {folder} for-each-ref --contains {commit}") != "(no output)"
            assert all((hands.workspace.start / note).exists() for note in self.notes)
        assert not (self.work / "set-aside").exists()


@pytest.mark.slow
def test_no_commit_is_lost_and_the_checkout_recovers(tmp_path_factory, monkeypatch):
    require("bwrap")
    real, kills = Sandbox.script, []

    def script(*arguments, **options):
        outcome = real(*arguments, **options)
        if outcome.status == -9:
            kills.append(arguments)
            raise Killed
        return outcome

    monkeypatch.setattr(Sandbox, "script", script)
    run_state_machine_as_test(
        lambda: Checkouts(tmp_path_factory.mktemp("machine")),
        settings=settings(max_examples=4, stateful_step_count=6, phases=["generate"]),
    )
    assert kills
