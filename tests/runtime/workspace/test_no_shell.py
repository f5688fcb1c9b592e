"""A Gee that is denied Bash gets no program run through git."""

import pytest

from tests.support.project import tools

NO_SHELL = {"guardrails": tools("exclude", "Bash"), "autonomous": {"pr_workflow": "draft"}}
# Each program notes that it ran, where the test can see it.
PROGRAM = '#!/bin/sh\necho "$0 $*" >>"$HOME/../scratch/ran"; cat\n'
CONFIGURE = """
git config filter.x.clean "sh $PWD/program"; git config filter.x.smudge "sh $PWD/program"
git config merge.x.driver "sh $PWD/program"; git config core.fsmonitor "sh $PWD/program"
git config trailer.co-authored-by.cmd "sh $PWD/program"
git config include.path ../settings
"""


def ran(hands):
    record = hands.workspace.folders.scratch / "ran"
    return record.read_text() if record.exists() else ""


def apply(hands, name, line, path=".", mode="100644"):
    patch = hands.workspace.folders.scratch / "new.patch"
    header = f"diff --git a/{name} b/{name}\nnew file mode {mode}\n--- /dev/null\n+++ b/{name}\n"
    patch.write_text(f"{header}@@ -0,0 +1 @@\n+{line}\n\\ No newline at end of file\n")
    return hands("Git", command="apply", args=str(patch), path=path)


@pytest.mark.parametrize("spec", [NO_SHELL, {}])
def test_no_tool_writes_among_gits_own_files(bench, spec):
    with bench.open(**spec) as hands:
        own = hands.workspace.start / ".git"
        assert not apply(hands, "link", ".git", mode="120000").is_error
        for folder in (".git", ".git/info", "link", "link/info"):
            assert "git's own files" in apply(hands, "planted", "x", folder).text
        assert apply(hands, ".git/planted", "x").is_error and apply(hands, "link/planted", "x").is_error
        for target in (".git/planted", "link/planted", "link", "ci/.git", "absent/../link/planted"):
            assert "git's own files" in hands.error("Git", command="mv", args=f"app.py {target}")
        hands.error("Write", file_path="link/planted", content="x")
        assert not [*own.rglob("planted"), *own.rglob("app.py")]
        hands.ok("Git", command="mv", args="app.py ci/app.py")


def test_git_writes_nothing_in_home_where_programs_are_looked_for(bench):
    with bench.open(**NO_SHELL) as hands:
        home = hands.workspace.folders.user_home
        assert apply(hands, ".local/bin/git-merge-x", "true", "~", "100755").is_error
        assert apply(hands, "home/.gitconfig", "[core]", str(home.parent)).is_error
        apply(hands, "away", str(home), mode="120000")
        hands.error("Git", command="mv", args="app.py away/.gitconfig")
        assert not list(home.iterdir())
        assert not apply(hands, "report.md", "Fine", str(hands.workspace.output)).is_error


def test_what_a_setup_configures_runs_only_for_a_gee_with_a_shell(bench):
    bench.upstream.commit({"program": "cat\n", "settings": "", ".gitattributes": "*.py filter=x merge=x\n"})
    repos = [{"url": bench.upstream.url, "setup": CONFIGURE}]
    with bench.open(repos=repos, **NO_SHELL) as hands:
        hands.ok("Write", file_path="program", content=PROGRAM)
        hands.ok("Write", file_path="settings", content='[filter "y"]\nclean = sh program\n')
        hands.ok("Write", file_path="ci/.gitattributes", content="* filter=y\n")
        hands.ok("Write", file_path="app.py", content="ANSWER = 42\n")
        for command in ("stash", "stash pop", "add -A", "commit -m Fix", "fetch"):
            hands.ok("Git", command=command)
        hands.ok("Write", file_path="app.py", content="ANSWER = 42\n")
        hands.publish("gee/fixer/fix")
        assert not ran(hands)
    with bench.open(repos=repos) as hands:
        assert "program" in hands.sh("git config filter.x.clean")


def test_what_a_gee_configured_while_it_had_a_shell_stops_running(bench):
    bench.upstream.commit({"program": PROGRAM, ".gitattributes": "*.py filter=x\n"})
    with bench.open() as hands:
        hands.sh(
            f"""git init -q --separate-git-dir .git/elsewhere sub; cp program .gitattributes app.py sub
            git -C sub add .; git -C sub commit -qm Sub; git add sub; git commit -qm Sub
            git rebase -q -x false -x 'sh program' HEAD~; (cd sub; {CONFIGURE}); {CONFIGURE}
            echo 'ANSWER = 43' >sub/app.py; touch app.py; git config remote.origin.uploadpack 'sh program'"""
        )
    with bench.open(**NO_SHELL) as hands:
        hands.ok("Git", command="rebase --continue")
        hands.ok("Git", command="commit -am Change", path="sub")
        hands.ok("Git", command="commit -am Change")
        hands.ok("Git", command="fetch")
        assert not ran(hands)
