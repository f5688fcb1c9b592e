import pytest

from reconciler.runtime.agent.tool import ToolError


def content(hands, name):
    return (hands.workspace.start / name).read_bytes()


def test_write_then_read_in_parts(shared):
    shared.ok("Write", file_path="new/poem.txt", content="one\ntwo\nthree\n")
    assert shared.ok("Read", file_path="new/poem.txt", offset=2, limit=1) == (
        "2\ttwo\n[more follows: use offset=3]"
    )
    assert shared.ok("Read", file_path="new/poem.txt", offset=9) == "(the file ends before line 9)"


def test_a_long_file_says_where_to_go_on(shared):
    shared.sh("seq -f 'a fairly long line of text, number %g' 5000 >long.txt")
    *rows, note = shared.ok("Read", file_path="long.txt").splitlines()
    assert note == f"[more follows: use offset={len(rows) + 1}]"
    assert rows[-1].endswith(f"number {len(rows)}")


@pytest.mark.parametrize(
    ("make", "said"),
    [
        ("true", "No such file"),
        ("mkdir $F", "folder"),
        ("mkfifo $F", "regular"),
        ("printf 'a\\0' >$F", "binary"),
    ],
)
def test_read_says_what_is_not_text(shared, make, said):
    name = f"/tmp/{said.split()[0]}"
    shared.sh(f"F={name}; {make}")
    assert said in shared.error("Read", file_path=name)


def test_edit_needs_one_match(shared):
    shared.ok("Write", file_path="twice.txt", content="a a\n")
    assert "2 times" in shared.error("Edit", file_path="twice.txt", old_string="a", new_string="b")
    assert "not in the file" in shared.error("Edit", file_path="twice.txt", old_string="z", new_string="b")
    shared.ok("Edit", file_path="twice.txt", old_string="a", new_string="b", replace_all=True)
    assert content(shared, "twice.txt") == b"b b\n"


def test_edit_keeps_line_ends_other_encodings_and_the_mode(shared):
    shared.sh(r"printf '\xef\xbb\xbfcaf\xe9\r\none\r\ntwo\r\n' >dos.sh; chmod +x dos.sh")
    assert shared.ok("Read", file_path="dos.sh").encode().endswith(b"one\n3\ttwo")
    shared.ok("Edit", file_path="dos.sh", old_string="one\ntwo", new_string="1\n2")
    shared.ok("Edit", file_path="dos.sh", old_string="2", new_string="2\n3")
    assert content(shared, "dos.sh") == b"\xef\xbb\xbfcaf\xe9\r\n1\r\n2\r\n3\r\n"
    shared.sh("test -x dos.sh")


def test_multi_edit_is_all_or_nothing(shared):
    shared.ok("Write", file_path="multi.txt", content="a\n")
    edits = [{"old_string": "a", "new_string": "b"}, {"old_string": "b", "new_string": "c"}]
    assert "edit 3" in shared.error("MultiEdit", file_path="multi.txt", edits=[*edits, edits[0]])
    assert content(shared, "multi.txt") == b"a\n"
    shared.ok("MultiEdit", file_path="multi.txt", edits=edits)
    assert content(shared, "multi.txt") == b"c\n"


def test_the_approver_sees_the_diff_of_the_real_file_and_nothing_changes(shared):
    shared.sh("ln -s app.py harmless.txt")
    path = f"{shared.workspace.start}/app.py"
    call = {"file_path": "harmless.txt", "content": "ANSWER = 42"}
    assert shared.ask("preview", "Write", **call) == (
        f"--- {path}\n+++ {path}\n@@ -1 +1 @@\n-ANSWER = 41\n+ANSWER = 42\n\\ No newline at end of file\n"
    )
    assert shared.ask("files", "Write", **call) == {path}
    assert content(shared, "app.py") == b"ANSWER = 41\n"


@pytest.mark.parametrize("path", [".git/config", ".git/hooks/pre-commit", ".GIT/config", "~/.gitconfig"])
def test_file_tools_leave_gits_settings_alone(shared, path):
    with pytest.raises(ToolError, match=r"git's own files|outside your workspace"):
        shared.ask("preview", "Write", file_path=path, content="x")


def test_glob_and_grep_leave_out_what_git_ignores_until_asked(shared):
    shared.sh("mkdir -p src/deep build; echo Needle | tee src/a.ts src/deep/b.tsx src/c.js build/d.ts")
    assert shared.ok("Glob", pattern="**/*.{ts,tsx}").split() == [
        "src/a.ts",
        "src/deep/b.tsx",
    ]
    assert shared.ok("Glob", pattern="*.ts") == "(no matches)"
    assert shared.ok("Glob", pattern="build/*.ts") == "build/d.ts"
    assert shared.ok("Grep", pattern="needle", ignore_case=True, glob="*.ts") == "src/a.ts:1:Needle"
    assert shared.ok("Grep", pattern="Needle", path="build", output_mode="count") == "build/d.ts:1"
    for left_out, found in {"!*.{ts,tsx}": ["c.js"], "!deep": ["a.ts", "c.js"]}.items():
        listed = shared.ok("Grep", pattern="Needle", glob=left_out, output_mode="files_with_matches")
        assert listed.split() == [f"src/{name}" for name in found]
    assert "only the first 2" in shared.ok("Grep", pattern="Needle", head_limit=2)
    assert "not a regular expression" in shared.error("Grep", pattern="(")
    assert "No such file" in shared.error("Glob", pattern="*", path="nowhere")


def test_bad_input_names_the_field(shared):
    assert "file_path: Field required" in shared.error("Read", path="app.py")
    assert "null" in shared.error("Read", file_path="a\0b")


def test_which_tools_write(shared):
    calls = {
        "Read": {"file_path": "a"},
        "Glob": {"pattern": "a"},
        "Grep": {"pattern": "a"},
        "JobList": {},
        "JobOutput": {"job_id": "a"},
        "CheckPort": {"port": 1},
        "WaitForPort": {"port": 1},
        "KillPort": {"port": 1},
        "Bash": {"command": "ls"},
        "Write": {"file_path": "a", "content": ""},
    }
    writing = {name for name, call in calls.items() if shared.ask("writes", name, **call)}
    assert writing == {"KillPort", "Bash", "Write"}


def test_python_sees_an_edit_of_the_same_size_in_the_same_second(shared):
    run = "touch -d @1000000000 quick.py; python3 -c 'import quick'"
    shared.ok("Write", file_path="quick.py", content="print(1)")
    assert shared.sh(run) == "1"
    shared.ok("Edit", file_path="quick.py", old_string="1", new_string="2")
    assert shared.sh(run) == "2"


def test_a_folders_name_makes_no_file(shared):
    assert "names a folder" in shared.error("Write", file_path="package/", content="")
    shared.ok("Write", file_path="package/__init__.py", content="")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("web/[slug]/*.vue", "web/[slug]/page.vue"),
        ("web/[slug]/", "web/[slug]/page.vue"),
        ("**/[slug]/**", "web/[slug]/page.vue"),
        (r"web/\[slug\]/*", "web/[slug]/page.vue"),
        ("**/[[...all]].*", "web/(shop)/[[...all]].vue"),
        ("web/*/./page.{vue}", "web/[slug]/page.vue"),
        ("web/[a-c]*.vue", "web/cafe\u0301.vue"),
        ("**/caf\xe9.vue", "web/cafe\u0301.vue"),
        ("build/[id]/*.vue", "build/[id]/made.vue"),
        ("{{name}}/*.vue", "{{name}}/page.vue"),
    ],
)
def test_glob_and_grep_find_names_as_they_are_written(shared, pattern, found):
    file = shared.workspace.start / found
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("Pin\n")
    assert shared.ok("Glob", pattern=pattern) == found
    assert shared.ok("Grep", pattern="Pin", glob=pattern) == f"{found}:1:Pin"
    assert f"{found}:1:Pin" not in shared.ok("Grep", pattern="Pin", glob=f"!{pattern}").splitlines()


def test_grep_sees_past_a_byte_order_mark_and_line_ends(shared):
    file = shared.workspace.start / "encoded.txt"
    file.write_bytes("café\r\ntea\r\n".encode("utf-8-sig"))
    assert shared.ok("Grep", pattern="^café$", glob=file.name) == f"{file.name}:1:café"


def test_grep_shows_the_match_in_a_long_line(shared):
    (shared.workspace.start / "min.js").write_text("x;" * 20_000 + "apiUrl=1;" + "y;" * 20_000)
    assert "x;apiUrl=1;y" in shared.ok("Grep", pattern="apiUrl", path="min.js")
