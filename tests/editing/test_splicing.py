"""An edit changes the value, and leaves every line that it does not concern."""

import copy

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from reconciler.editing.spans import read_spans
from reconciler.editing.splicing import equal, rewritten
from reconciler.layout.forms import ABSENT, put


def edited(text, path, value):
    wanted = read_spans(text.removeprefix("\ufeff")).data()
    put(wanted, tuple(path.split(".")), value)
    return rewritten(text, wanted)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ("a:   1   # why\nb: 2\n", "a", 5, "a:   5   # why\nb: 2\n"),
        ("a:  # why\nb: 2\n", "a", "x", "a: x  # why\nb: 2\n"),
        ("a: 1 # why\nb: 2", "a", "x\ny", "a: |- # why\n  x\n  y\nb: 2"),
        ("a: 1 # why\n    # more\nb: 2\n", "a", "x\ny", 'a: "x\\ny" # why\n    # more\nb: 2\n'),
        ("a: | # why\n    x\n    y\n\nb: 2\n", "a", "x\n\nz", "a: | # why\n    x\n\n    z\n\nb: 2\n"),
        ("a: >\n  x\n  y\n\n# next\nb: 2\n", "a", "z", "a: z\n\n# next\nb: 2\n"),
        (
            "a:\n    b: 1 # one\n# next\nc: 2\n",
            "a.d.e",
            3,
            "a:\n    b: 1 # one\n    d:\n      e: 3\n# next\nc: 2\n",
        ),
        ("a: > # why\n  x\nb: 2\n", "a", "z", "a: z # why\nb: 2\n"),
        ("a:\t1\t# why\nb:\t2\n", "a", 5, "a: 5\t# why\nb:\t2\n"),
        ("a: 1", "b", "off", 'a: 1\nb: "off"'),
        ("a: 1\nb:\n  c: 2 # gone\n# stays\nd: 3\n", "b", ABSENT, "a: 1\n# stays\nd: 3\n"),
        ("a: {b: 1,  c: 2}  # why\n", "a.d", "x, y", "a: {b: 1,  c: 2, d: 'x, y'}  # why\n"),
        ("a: {b: 1, c: 2}\n", "a.b", ABSENT, "a: {c: 2}\n"),
        ("a: {b: 1, c: 2}\n", "a.c", ABSENT, "a: {b: 1}\n"),
        ("a: {}\n", "a.b", [], "a: {b: []}\n"),
        ("a:\n- x # one\n- y # two\n", "a", ["y", "*"], "a:\n- y # two\n- '*'\n"),
        ("a:\n  - x\nb: 1\n", "a", [], "a: []\nb: 1\n"),
        ("a: [\n  x, # one\n  y, # two\n]\n", "a", ["y", "z"], "a: [\n  y, # two\n  z,\n]\n"),
        (
            "a:\n  - name: x # one\n    b: 1\n",
            "a",
            [{"name": "x", "b": 2}],
            "a:\n  - name: x # one\n    b: 2\n",
        ),
        ('{\n\t"a": 1,\n\t"b": 2\n}\n', "c", {"d": "é"}, '{\n\t"a": 1,\n\t"b": 2,\n\t"c": {"d": "é"}\n}\n'),
        ('{\n "a": 1,\n "b": 2\n}\n', "b", ABSENT, '{\n "a": 1\n}\n'),
        ("\ufeff--- # first\na: 1\n...\n", "a", 2, "\ufeff--- # first\na: 2\n...\n"),
        ("a: &x {b: 1.10}\nc: *x # same\n", "c.d", 2, "a: &x {b: 1.10}\nc: {b: 1.10, d: 2} # same\n"),
        ("a: &x\n  b: 1\nc: *x\n", "a.b", 2, "a: &x\n  b: 2\nc: {b: 1}\n"),
        ("a: &x {b: 1}\nc:\n  <<: *x\n  d: 2\n", "c.b", 3, "a: &x {b: 1}\nc:\n  <<: *x\n  d: 2\n  b: 3\n"),
        (
            "a: &x {b: 1}\nc:\n  <<: *x\n  d: 2\n",
            "c.b",
            ABSENT,
            "a: &x {b: 1}\nc:\n  <<: *x\n  d: 2\n  b: null\n",
        ),
    ],
)
def test_each_form(before, path, value, after, newline):
    if newline == "\n" or "\n" in before:
        assert edited(before.replace("\n", newline), path, value) == after.replace("\n", newline)


KEYS = st.sampled_from("abcd")
TEXTS = st.text("ax #:-'\"\n[,*é\u2028", max_size=6).map(lambda text: text.rstrip("\n"))
VALUES = st.recursive(
    st.one_of(TEXTS, st.integers(0, 9), st.booleans()),
    lambda inner: st.one_of(st.lists(inner, max_size=3), st.dictionaries(KEYS, inner, max_size=3)),
    max_leaves=8,
)


@settings(max_examples=200, phases=[Phase.generate])
@given(
    st.dictionaries(KEYS, VALUES, min_size=2),
    st.lists(KEYS, min_size=1, max_size=3),
    st.one_of(VALUES, st.just(ABSENT)),
    st.sampled_from([False, None]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_value_reads_back_and_other_keys_keep_their_lines(document, path, value, flow, newline):
    parts = {
        key: f"# about {key}\n"
        + yaml.safe_dump(
            {key: item}, default_flow_style=flow if isinstance(item, dict | list) else False, indent=4
        )
        for key, item in document.items()
    }
    text = "\n".join(["first: 1", *parts.values()]).replace("\n", newline)
    wanted = copy.deepcopy({"first": 1, **document})
    put(wanted, tuple(path), value)
    result = rewritten(text, wanted)
    assert equal(read_spans(result).data(), wanted) and equal(yaml.load(result, yaml.CSafeLoader), wanted)
    for key, part in parts.items():
        assert (f"# about {key}" if key == path[0] else part.rstrip("\n")).replace("\n", newline) in result
    assert newline == "\n" or "\n" not in result.replace("\r\n", "")
