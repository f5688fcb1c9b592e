"""A file that is read and written back with one change differs in that change alone."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.activations import output_folder, run, worker
from tests.support.model import call, say

ENCODINGS = {
    "UTF-8": ("", "utf-8", ["café", "数据", "a\u2028b", "\ufffd"]),
    "BOM": ("\ufeff", "utf-8", ["café", "😀"]),
    "Latin-1": ("", "latin-1", ["café", "ñandú", "\x93q\x94", "\x81"]),
    "Shift JIS": ("", "shift_jis", ["上海", "データ"]),
    "UTF-8 with stray bytes": ("", "utf-8", ["café", "caf\udce9", "\udcff"]),
}
ENDS = [["\n"], ["\r\n"], ["\n", "\r\n"], ["\n", "\r\n", "\rx"]]


def shown(hands, name):
    return [row.split("\t", 1)[1] for row in hands.ok("Read", file_path=name).split("\n")]


def changed(tool, lines, ended=True):
    """The call that turns OLD into NEW, from what Read showed."""
    if tool == "Write":
        return {"content": "\n".join(lines).replace("OLD", "NEW") + "\n" * (ended or "OLD" not in lines[-1])}
    at = next(number for number, line in enumerate(lines) if "OLD" in line)
    around = "\n".join(lines[max(at - 1, 0) : at + 2])
    edit = {"old_string": around, "new_string": around.replace("OLD", "NEW")}
    if tool == "Edit":
        return edit
    first = edit | {"new_string": around.replace("OLD", "MID")}
    return {"edits": [first, {"old_string": "MID", "new_string": "NEW"}]}


@st.composite
def files(draw):
    mark, encoding, words = draw(st.sampled_from(list(ENCODINGS.values())))
    line = st.lists(st.sampled_from([*words, "x", "\t", "\f", "?"]), max_size=3).map(" ".join)
    lines = draw(st.lists(line, max_size=6))
    lines.insert(draw(st.integers(0, len(lines))), f"{draw(line)} the OLD {draw(line)}")
    ends = st.sampled_from(draw(st.sampled_from(ENDS)))
    text = "".join(line + draw(ends) for line in lines)
    text = mark + (text if draw(st.booleans()) else text.rstrip("\r\n"))
    return [each.encode(encoding, "surrogateescape") for each in (text, text.replace("OLD", "NEW"))]


@pytest.mark.parametrize("tool", ["Write", "Edit", "MultiEdit"])
@settings(max_examples=100)
@given(versions=files())
def test_one_change_alters_no_other_byte_and_the_preview_shows_it_alone(shared, tool, versions):
    file = shared.workspace.start / "any.txt"
    file.write_bytes(versions[0])
    arguments = {
        "file_path": file.name,
        **changed(tool, shown(shared, file.name), versions[0].endswith(b"\n")),
    }
    preview = shared.ask("preview", tool, **arguments)
    assert file.read_bytes() == versions[0]
    shared.ok(tool, **arguments)
    assert file.read_bytes() == versions[1]
    removed, added = re.findall(r"^[-+](.*)", preview, re.MULTILINE)[2:]
    assert "OLD" in removed and added == removed.replace("OLD", "NEW")


def test_an_approved_write_keeps_line_ends_and_encoding(project, model, sandbox):
    project.apply(worker(level="semi-autonomous"))
    file = output_folder(project) / "menu.txt"
    file.write_bytes(b"caf\xe9\r\ntea\r\n")
    write = call("Write", file_path="menu.txt", content="caf\ufffd\ncoffee\nmilk\n")
    model.script(call("Read", file_path="menu.txt"), write, say("Done."))
    approval = run(project)["approval"]
    assert "caf\ufffd" in model.requests[-1].last_result
    (waiting,) = project.gee("approvals", "-o", "json").json
    assert waiting["preview"].endswith("\r\n-tea\r\n+coffee\r\n+milk\r\n")
    project.gee("approve", approval).expect()
    assert file.read_bytes() == b"caf\xe9\r\ncoffee\r\nmilk\r\n"


@pytest.mark.parametrize(
    ("data", "old", "new", "said"),
    [
        (b"caf\xe9 OLD\n", "OLD", "数据", "is not UTF-8"),
        (b"\xc3\xa9 \xff \xfe OLD\n", "\ufffd OLD", "NEW", "Use Edit"),
        (b"OLD" + b" x" * 2000 + b"\n", "OLD", "NEW", "Use Edit"),
    ],
    ids=["outside the encoding", "stray bytes", "a line that Read cut"],
)
def test_a_write_that_would_lose_something_is_refused(shared, data, old, new, said):
    file = shared.workspace.start / "lossy.txt"
    file.write_bytes(data)
    content = shown(shared, file.name)[0].replace(old, new) + "\n"
    assert said in shared.error("Write", file_path=file.name, content=content)
    assert file.read_bytes() == data


def test_lines_that_read_cut_or_masked_survive_a_write(hands):
    hands.workspace.mask.add("hunter2-canary")
    file, data = hands.workspace.start / "settings", b"key=hunter2-canary\n" + b"x" * 3000 + b"\nOLD\n"
    file.write_bytes(data)
    content = changed("Write", shown(hands, file.name))["content"]
    assert "hunter2" not in content
    assert "Use Edit" in hands.error("Write", file_path=file.name, content=content.replace("key", "token"))
    hands.ok("Write", file_path=file.name, content=content)
    assert file.read_bytes() == data.replace(b"OLD", b"NEW")


def test_line_ends_that_are_spelt_out_are_written_and_the_approver_sees_them(shared):
    file = shared.workspace.start / "run.bat"
    file.write_bytes(b"a\n")
    write = {"file_path": file.name, "content": "a\r\n"}
    assert shared.ask("preview", "Write", **write).endswith("-a\n+a\r\n")
    shared.ok("Write", **write)
    assert file.read_bytes() == b"a\r\n"
    shared.ok("Edit", file_path=file.name, old_string="\r\n", new_string="\n", replace_all=True)
    assert file.read_bytes() == b"a\n"


def test_utf_16_is_refused_by_name_and_left_alone(shared):
    file = shared.workspace.start / "wide.txt"
    file.write_text("OLD", encoding="utf-16")
    assert "UTF-16" in shared.error("Write", file_path=file.name, content="NEW")
    assert file.read_text(encoding="utf-16") == "OLD"


def test_a_final_newline_can_be_added_or_removed_and_stray_bytes_never_change_places(bench):
    with bench.open() as hands:
        file = hands.workspace.start / "a.txt"
        file.write_bytes(b"a\r\nb")
        for typed, kept in (("a\nb\n", b"a\r\nb\r\n"), ("a\nb", b"a\r\nb")):
            hands.ok("Write", file_path="a.txt", content=typed)
            assert file.read_bytes() == kept
        file.write_bytes(b"\xe9 1\n\xe8 2\n")
        assert "not UTF-8" in hands.error("Write", file_path="a.txt", content="\ufffd 2 x\n\ufffd 1 x\n")
