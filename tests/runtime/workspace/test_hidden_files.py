"""What a rule keeps from Read, no other file tool shows."""

import pytest

from reconciler.runtime.tools.in_sandbox import LEFT_OUT

FILES = {"private/pay.txt": "ANSWER canary\n", "private/README.md": "ANSWER open\n", "old.pem": "canary\n"}
RULES = [
    {"deny": ["Read"], "matching": ["private/**"], "except": ["*.md"]},
    {"ask": ["Read", "Grep"], "matching": ["*.pem"]},
]


@pytest.fixture
def hands(bench):
    bench.upstream.commit({**FILES, "app.py": "ANSWER = 42\n"})
    bench.upstream.git("mv", "old.pem", "new.pem")
    bench.upstream.commit({"notes.txt": "More\n"})
    with bench.open(guardrails={"call_rules": RULES}) as hands:
        hands.sh("ln -s private/pay.txt link; echo canary >>private/pay.txt; echo edited >>app.py")
        yield hands


def test_searches_leave_out_what_a_rule_denies_or_asks_about(hands):
    for where in ({}, {"path": ".."}, {"path": "link"}, {"path": "ci", "glob": "../private/*"}):
        for mode in ("content", "count"):
            found = hands.ok("Grep", pattern="canary", output_mode=mode, **where)
            assert found == f"(no matches)\n{LEFT_OUT}"
    assert "README.md:1:ANSWER open" in hands.ok("Grep", pattern="ANSWER")
    listed = hands.ok("Glob", pattern="**")
    assert "README.md" in listed and not [name for name in ("pay", "link", "pem") if name in listed]
    assert LEFT_OUT not in hands.ok("Grep", pattern="staging", path="ci")
    # The gate has a person approve this call.
    assert "canary" in hands.ok("Grep", pattern="canary", path="new.pem")


def test_git_shows_the_other_files(hands):
    for command, shown in (
        ("diff", "+edited"),
        ("diff HEAD~2 .", "+ANSWER open"),
        ("show HEAD~", "+ANSWER = 42"),
        ("show", "+More"),
        ("log -p --all", "+ANSWER = 42"),
        ("log --oneline --follow app.py", "Change upstream"),
        ("grep -e ANSWER -e canary HEAD~", "ANSWER open"),
        ("show HEAD:app.py", "ANSWER = 42"),
        ("cat-file -p :private/README.md", "ANSWER open"),
        ("blame -L 1,1 app.py", "ANSWER = 42"),
        ("add app.py private/pay.txt", "no output"),
        ("diff --cached", "+edited"),
        ("mv notes.txt private", "no output"),
        ("commit -m Edit", "Edit"),
    ):
        result = hands.ok("Git", command=command)
        assert shown in result and "canary" not in result, command
    assert hands.ok("Git", command="log --oneline -Scanary") == f"(no output)\n{LEFT_OUT}"
    for command in ("diff /dev/null private/pay.txt", "log -p -G", "log -p --invert-grep --grep"):
        assert "canary" not in hands("Git", command=command).text


def test_git_refuses_the_other_ways_to_a_hidden_file(hands):
    blob = hands.sh("git rev-parse HEAD:private/pay.txt")
    for command in (
        *("show HEAD:private/pay.txt", "show HEAD~:old.pem", "cat-file -p :./private/pay.txt"),
        *(f"show {blob[:8]}", f"diff {blob}..HEAD:app.py", f"tag leak {blob}", "grep . HEAD:private"),
        *("blame private/pay.txt", "blame HEAD~ -- old.pem", "blame --contents=link app.py"),
        *("diff --no-index ci private", "log -L1,1:private/pay.txt", "log -p --full-diff app.py"),
        *("cat-file --batch-all-objects --batch", "status -sv", "commit --dry-run --verb", "reflog -p"),
        *("commit -aF private/pay.txt", "commit -aFlink", "stash show -U1", "apply fix.patch"),
        *("mv private public", "mv new.pem new.txt", "restore -sHEAD:private pay.txt"),
    ):
        assert "a rule keeps from you" in hands.error("Git", command=command), command
    assert "a rule keeps" in hands.error("Git", command="blame pay.txt", path="private")


def test_grep_shows_a_match_far_along_a_line_and_splits_no_secret(bench):
    secret = bench.environ["GEE_SECRET_NPM"] = "canary-" + "0123456789abcdef" * 20
    bench.upstream.commit({"min.js": f"{'x' * 5000}needle{'y' * 5000}\n{'x' * 20_000}{secret}needle\n"})
    with bench.open(credentials={"NPM_TOKEN": {"secret": "npm"}}) as hands:
        first, second = hands.ok("Grep", pattern="needle").split("\n")
        assert "xneedley" in first and len(first) < 1000
        assert second.endswith("x[masked]needle")
        assert "x[masked]needle" in hands.ok("Grep", pattern="abcdef0")
