import re

import pytest

from reconciler.safe_files import walk_files

BLOCKED = """
push | push --force | push origin +main | reset --hard | reset --har HEAD~ | reset HEAD --hard
reset --pathspec-from-file -- --hard | checkout . | checkout -- ./ | checkout HEAD -- ci/.. | checkout :/
checkout -- '*' | checkout -- ':!x' | checkout -f | checkout -qf main | checkout --forc main
checkout -B main | checkout -- ../app | restore . | restore -SW . | restore --staged --worktree .
restore --pathspec-from-file=x | restore --staged -W . | switch -f main | switch --discard main
switch -C main | clean -f | clean -xdf | clean | clean --force | clean -f -e -n | clean -fn --no-dry-run
clean -f -- -n | branch -D x | branch -df x | branch --delete --force x | branch -M x | rm -rf .
rebase -i HEAD~ | rebase --inter HEAD~ | add -i | add -p | commit -ap | stash -p | pull --rebase=interactive
rebase -x true | fetch --upload-pack=true | fetch . +a:b | grep -Otrue x | diff --output=x | log --ext-diff
-c alias.x=reset x | -C . reset --hard | wipe | config alias.wipe 'reset --hard' | read-tree -u --reset HEAD
checkout-index -af | update-ref -d refs/heads/x
"""
ALLOWED = {
    "status -s": False,
    "git log -i --grep=x -p": False,
    "grep -i x": False,
    "diff --stat HEAD~": False,
    "branch -a": False,
    "tag -l 'v*'": False,
    "remote -v": False,
    "branch new": True,
    "branch -v new": True,
    "branch -d old": True,
    "tag v1": True,
    "checkout -bfix": True,
    "checkout -- app.py 'pages/[id].tsx'": True,
    "restore --staged .": True,
    "reset --soft HEAD~": True,
    "clean -nd": True,
    "commit -am '- patch it'": True,
    "stash": True,
    "fetch": True,
}
CO_AUTHORS = "Co-Authored-By: Gee-Code <noreply@gee.pub>\nCo-Authored-By: fixer <fixer.ann@gee.pub>"


def test_dangerous_operations_are_blocked_in_every_spelling(shared):
    shared.sh("echo unsaved >>app.py; touch untracked")
    for command in BLOCKED.strip().replace("\n", " | ").split(" | "):
        name, _, args = command.partition(" ")
        assert "does not lift" in shared.error("Git", command=name, args=args, allow_unsafe=True), command
        assert re.search("is blocked|is not offered", shared.error("Git", command=command)), command
    assert shared.ok("Git", command="status -s") == " M app.py\n?? untracked"


def test_ordinary_commands_pass_and_are_classed(shared):
    assert {command: shared.ask("writes", "Git", command=command) for command in ALLOWED} == ALLOWED


def test_shortlog_reads_the_history(shared):
    assert shared.ok("Git", command="shortlog -s").split() == ["1", "Tester"]


def test_every_commit_names_its_co_authors_once(bench):
    with bench.open({"gee_id": "fixer.ann@gee.pub"}) as hands:
        hands.sh(
            "echo 1 >a; git add a; git commit -qnm 'From the shell'; git revert --no-edit HEAD; echo 2 >b"
        )
        hands.ok("Git", command="add", args="b")
        hands.ok("Git", command="commit", message="-$(touch x) it's text", args="-- b")
        hands.sh("rm .git/hooks/*")
        hands.ok("Git", command="commit", args="--allow-empty", message="With no hook")
        hands.ok("Git", command="commit", args="--amend --allow-empty")
        assert "supply the message" in hands.error("Git", command="commit --allow-empty")
        assert hands.ok("Git", command="log -4 --format=%(trailers)").split("\n\n") == [CO_AUTHORS] * 4
        assert hands.ok("Git", command="log -1 --format='%an %s' HEAD~") == "fixer -$(touch x) it's text"


PLANT = """
git init -q sub; git -C sub commit -q --allow-empty -m sub; echo 1 >sub/f; git -C sub add f; git add sub
printf '#!/bin/sh\\ntouch %s/ran; cat\\n' "$PWD" >.git/evil; chmod +x .git/evil; evil=$PWD/.git/evil
for repo in . sub; do
    for key in core.fsmonitor core.pager diff.external diff.x.textconv filter.x.clean gpg.program; do
        git -C $repo config $key $evil; git config --global $key $evil
    done
    echo '* filter=x diff=x' >$repo/.gitattributes
done
cp $evil .git/hooks/post-index-change; echo 2 >sub/f; echo 'ANSWER = 42' >app.py; touch ci/deploy.yml
"""


def test_reading_runs_nothing_that_the_repo_configures_and_changes_nothing(hands):
    hands.sh(PLANT)
    root = hands.workspace.start

    def state():
        return {path: found.st_mtime_ns for top in (root, root / ".git") for path, found in walk_files(top)}

    before = state()
    assert "+ANSWER = 42" in hands.ok("Git", command="diff")
    assert "up to date with 'origin/main'" in hands.ok("Git", command="status")
    for command in ("log -p", "show", "blame app.py", "grep --textconv ANSWER", "ls-files -m", "branch -vv"):
        hands.ok("Git", command=command)
    for command in (
        "status --ignore-submodules=none",
        "diff HEAD --submodule=diff",
        "describe --always --dirty",
    ):
        hands("Git", command=command)
    hands.ok("Grep", pattern="ANSWER")
    assert state() == before
    hands.sh("git status; test -e ran")


@pytest.mark.parametrize("denied", [[], ["Bash"]])
def test_hooks_run_only_for_a_gee_that_has_a_shell(bench, denied):
    with bench.open(guardrails={"permissions": {"tools": {"mode": "exclude", "items": denied}}}) as hands:
        hands.sh("printf '#!/bin/sh\\necho hooked' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit")
        assert ("hooked" in hands.ok("Git", command="commit --allow-empty", message="x")) == (not denied)
        hands.ok("Git", command="revert HEAD~")
        assert "Co-Authored-By: Gee-Code" in hands.ok("Git", command="log -1 --format=%(trailers)")
        hands.sh("git branch side; git reset -q --hard HEAD~")
        hands.ok("Git", command="merge --no-ff side")
        subject, trailers = hands.ok("Git", command="log -1 --format=%s%n%(trailers)").split("\n", 1)
        assert subject == "Merge branch 'side'" and "Co-Authored-By: Gee-Code" in trailers
