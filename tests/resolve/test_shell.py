"""What the rules take a shell command to run, against what bash really runs."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reconciler.resolve.shell import LONGEST_COMMAND, ShellCommand

SAFE = ("pytest *", "git diff *", "ls *", 'echo "a b"')


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "pytest -x tests/test_a.py::test_b -k 'a or b'",
        "ls && git diff --stat | ls; ls\n\nls # a comment",
        "(ls; { ls; }) || ! ls &",
        "pytest 2>&1 >/dev/null",
        "'ls'  \"-l\"\t*.py ~/a",
        "pytest \\\n  -x",
        "ls '$(rm x)' \"a;b\" a\\;b",
        "git diff HEAD@{1}",
        "echo 'a b'",
    ],
)
def test_these_only_run_what_is_exempt(command):
    assert ShellCommand(command).runs_only(SAFE)


@pytest.mark.parametrize(
    "command",
    [
        *("", "# ls", "lsof", "./ls", "/bin/ls", "git difftool", "git -c a=b diff", "echo a b", "'ls x'"),
        *("ls; rm x", "ls\nrm x", "ls & rm x", "ls | sh", "ls\rrm x", "l\\\ns", "ls 'unclosed"),
        *("ls $(ls)", "ls `ls`", 'ls "$(ls)"', "ls <(ls)", "ls $HOME", "ls ${X:=1}", "ls $((1))", "ls {a,b}"),
        *("A=1 ls", "A=1; ls", "export A=1; ls", "for a in 1; do ls; done", "ls() { ls; }", "((a=1)); ls"),
        *(
            "ls >f",
            "ls >>f",
            "ls &>f",
            "ls >&f",
            "ls 2>&1 >f",
            "ls <f",
            ">f ls",
            "(ls) >f",
            "ls >/dev/null/../f",
        ),
        *("ls <<E\nx\nE", "ls <<<x", "echo 'a b' 2>&1 more", "ls {fd}>/dev/null"),
        pytest.param("ls " + "a" * LONGEST_COMMAND, id="too long"),
    ],
)
def test_these_are_not_exempt(command):
    assert not ShellCommand(command).runs_only(SAFE)


@pytest.mark.parametrize(
    "command",
    [
        *("git push", "ls && git  push origin", "'git' pu\"sh\"", "g\\it push", "/usr/bin/git push"),
        *(
            "A=1 git push",
            "echo $(git push)",
            "echo `git push`",
            "if true; then git push; fi",
            "f() { git push; }",
        ),
        *(
            "git >log push",
            "git 2>&1 push",
            "ls | git >log push",
            "git $VERB",
            "$GIT push",
            "git {push,x}",
            "gi? push",
        ),
        *("sudo -u a git push", "timeout 5 git push", "xargs git push", "env A=1 git push", "time git push"),
        *(
            "bash -lc 'ls; git push'",
            "eval git push",
            "echo x | sh",
            "cat <<E\n`git push`\nE",
            "git push 'unclosed",
        ),
        *(
            "git -C app -c a=b --no-pager push",
            "find . -exec git push ';'",
            "timeout 5 $X",
            '"$HOME/bin/git" push',
        ),
    ],
)
def test_these_may_run_what_is_matched(command):
    assert ShellCommand(command).may_run(("git push *",))


@pytest.mark.parametrize(
    "command",
    [
        *(
            "git status",
            "git pushy",
            "echo git push",
            "echo 'a; git push'",
            "ls # ; git push",
            "git log $REF",
        ),
        *(
            "cat >f <<'E'\ngit push `x`\nE",
            "bash run.sh",
            'for f in *.py; do wc -l "$f"; done',
            "[ -f a ] && A=1",
        ),
        *("export A=$B; cd $HOME", "timeout 5 pytest", 'git commit -m "a\nb"', "[[ $a == b ]]"),
        *("python3 - <<'E'\nprint(1)\nE", "timeout 60 pytest $F", "find $PWD -name sh", "xargs grep -n bash"),
        *("bash --version", '"$HOME/.venv/bin/pip" list', "git commit -m \"$(cat <<'E'\nUse `x`\nE\n)\""),
    ],
)
def test_these_do_not(command):
    assert not ShellCommand(command).may_run(("git push *",))


@pytest.mark.parametrize(
    ("pattern", "command", "caught"),
    [
        ("kubectl delete *", "kubectl -n prod delete pod web", True),
        ("kubectl delete *", "sudo /bin/kubectl --context=a -v 3 --insecure delete", True),
        ("kubectl delete *", "kubectl -n $NS delete pod web", True),
        ("kubectl delete *", "kubectl -n prod $VERB pod web", True),
        ("kubectl delete*", "kubectl -n prod delete pod web", True),
        ("kubectl delete pod *", "kubectl delete -n prod pod web", True),
        ("kubectl delete -n prod *", "kubectl -n prod delete pod web", True),
        ("kubectl delete --namespace prod *", "kubectl delete pod web --namespace=prod", True),
        ("npm publish", "npm --workspace a publish", True),
        ("npm publish", "npm publish --workspace a", True),
        ("cargo publish *", "cargo +nightly publish", True),
        ("git push --force *", "git -C app push origin main --force", True),
        ("git push -f *", "git push -uf origin", True),
        ("rm -rf *", "rm -v -fr build", True),
        ("kubectl delete *", "kubectl -n prod get pod delete", False),
        ("kubectl delete *", "kubectl --namespace=prod logs delete", False),
        ("kubectl delete *", "kubectl -n prod get $KIND", False),
        ("kubectl delete *", "echo -n kubectl delete pod", False),
        ("kubectl delete -n prod *", "kubectl -n test delete pod prod", False),
        ("npm publish", "npm run publish", False),
        ("git push *", "git --no-pager stash push", False),
        ("git push --force *", "git push --force-with-lease origin $BRANCH", False),
        ("git -c *", "git switch -c topic", False),
        ("rm -rf *", "rm -f $FILE", False),
    ],
)
def test_options_hide_no_command_from_matching(pattern, command, caught):
    assert ShellCommand(command).may_run((pattern,)) == caught
    assert not ShellCommand(command).runs_only((pattern,))


@pytest.mark.parametrize(
    ("command", "exempt"),
    [
        ("git commit -F - <<'END'\nFix `add`; it cost $(5)\n\nIt's done é\nEND", True),
        ('ls && git commit -F- <<-"END" && ls\n\tFix\n\tEND\nls\n', True),
        ("git commit -m \"$(cat <<'END'\nUse `x`, it's better\nEND\n)\" && ls", True),
        ("git commit -F - <<END\n$(rm x)\nEND", False),
        ("git commit -F - <<'END'\nFix\nEND\nrm x", False),
        ("git commit -F - <<'END' && rm x\nFix\nEND", False),
        ("git commit -F - <<'END' >log\nFix\nEND", False),
        ("ls <<'END' | sh\nrm x\nEND", False),
        ("ls <<'END'\n END\nls '\nEND\nrm x\n'", False),
        ("git commit -m \"$(cat <<'END'\nFix\nEND\nrm x\n)\"", False),
        ("psql shop <<'END'\nDROP TABLE orders\nEND", False),
    ],
)
def test_a_here_document_of_plain_text_counts_as_an_argument(command, exempt):
    assert ShellCommand(command).runs_only(("git commit *", "ls *", "psql shop")) == exempt


# `ok` and `no` are programs that only note that they ran. Only `cat` is on PATH with them.
names = st.sampled_from(
    ["ok", "ok", "ok", "no", "'no'", 'n"o"', "n\\o", "$N", "n\\\no", "{n,}o", "$'\\x6eo'", "o''k"]
)
words = st.sampled_from(
    ["a", "no", "'; no'", '"a b"', "\\;", "#", "a#b", "2>&1", ">f", ">/dev/null", "$N", "\\\n", "{", "}"]
)
joints = st.sampled_from(
    [";", " && ", "||", " | ", "\n", " & ", "\r", "\n\\\n", " \\\n", "|&", " #\\\n", "\\\\\n"]
)
wrappings = st.sampled_from(
    [
        *("(%s)", "{ %s; }", "ok $(%s)", "ok `%s`", 'ok "$(%s)"', "ok '%s'", 'ok "%s"', "ok <(%s)", "! %s"),
        *("A=1 %s", "time %s", "eval '%s'", "ok <<E\n$(%s)\nE\n", "ok <<E\n%s\nE\n", "ok <<'E'\n%s\nE\n"),
        *("ok <<'E' %s\nE\n", "ok <<'E'\n E\n%s\nE\n", "ok \"$(cat <<'E'\n%s\nE\n)\""),
        *("ok ${X:-`%s`}", "if ok; then %s; fi", "ok <<<`%s`", "case a in a) %s;; esac", "ok >/dev/null %s"),
    ]
)
commands = st.recursive(
    st.builds(lambda name, rest: " ".join([name, *rest]), names, st.lists(words, max_size=2)),
    lambda inner: st.tuples(inner, joints, inner).map("".join) | st.builds(str.__mod__, wrappings, inner),
    max_leaves=4,
)
soup = st.lists(
    st.sampled_from(["ok ", "no", "ok", *" \n;&|#'\"\\`$(){}<>=!\t", "E", "<<", "2"]), max_size=9
).map("".join)


@pytest.fixture(scope="module")
def bash(tmp_path_factory):
    """Runs a command in an empty folder. Returns what ran, and the files that it made."""
    top = tmp_path_factory.mktemp("bash")
    for name in ("ok", "no"):
        (top / name).write_text(f"#!/bin/sh\necho {name} >&9\n")
        (top / name).chmod(0o755)
    (top / "cat").symlink_to("/bin/cat")
    (folder := top / "cwd").mkdir()
    unknown = "command_not_found_handle() { echo unknown >&9; }"

    def run(command):
        argv = [
            "/bin/bash",
            "-c",
            f'exec 9>&1 >/dev/null; {unknown}; C=$1; set --; eval "$C"; wait',
            "bash",
            command,
        ]
        env = {"PATH": str(top), "N": "no"}
        done = subprocess.run(
            argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
        made = [file.unlink() for file in folder.iterdir()]
        return set(done.stdout.decode().split()), made

    return run


@settings(max_examples=500)
@given(commands | soup.map("ok ".__add__))
def test_bash_runs_nothing_that_the_rules_did_not_see(bash, command):
    parsed = ShellCommand(command)
    ran, made = bash(command)
    if parsed.runs_only(("ok *",)):
        assert ran <= {"ok"} and not made
    if "no" in ran:
        assert parsed.may_run(("no *",))
