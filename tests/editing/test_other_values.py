"""An edit leaves every other value spelt, and meaning, as it was."""

import pytest

from reconciler.diagnostics import GeeError
from reconciler.editing.draft import Draft
from reconciler.home.policy import pinned_policy
from reconciler.manifest.sources import DiskSource
from reconciler.resources.kinds import Key
from tests.support.edits import HEADER
from tests.support.homes import edit_json
from tests.support.project import gee, resource

ANN, TYPED = Key("Gee", "007"), ["3.10", "022", "0x1F", "1e3", "True", "+1", "5.0"]
ENV = (
    "{"
    + ", ".join(f"V{number}: {text}" for number, text in enumerate(TYPED))
    + ', LINE: "x\\n", NIL: !!str null}'
)
SETTINGS = '{none: null, real: 1.0, text: !!str 1, quoted: "1", "<<": {a: {}}}'
SPEC = f"{{role: Old, env: {ENV}, settings: {SETTINGS}, guardrails: {{never_do: [1.10, 1.1, Shout]}}}}"
FIRST = f"- &worker\n  apiVersion: gee/v1\n  kind: Gee\n  metadata: {{name: bob}}\n  spec: &spec {SPEC}\n"
SECOND = "- apiVersion: gee/v1\n  kind: Gee\n  metadata: {name: 007}\n"
FORMS = {
    "merged document": f"{FIRST}- <<: *worker\n  metadata: {{name: 007}}\n",
    "merged in flow style": f"{FIRST}- {{<<: *worker, metadata: {{name: 007}}}}\n",
    "merged spec": f"{FIRST}{SECOND}  spec:\n    <<: [*spec]\n",
    "alias": f"{FIRST}{SECOND}  spec: *spec\n",
    "anchor": FIRST.replace("bob", "007") + "- <<: *worker\n  metadata: {name: bob}\n",
}
NEVER = ("guardrails", "never_do")
EDITS = {
    "set": (lambda draft: draft.set(ANN, ("role",), "New"), ("role",), "New"),
    "clear": (lambda draft: draft.set(ANN, ("role",), None), ("role",), None),
    "add": (lambda draft: draft.add_item(ANN, NEVER, "Sulk"), NEVER, ("1.1", "1.10", "Shout", "Sulk")),
    "remove": (lambda draft: draft.remove_item(ANN, NEVER, "1.1"), NEVER, ("1.10", "Shout")),
}


def draft_of(project, overlays=()):
    return Draft(DiskSource(), [], overlays, pinned_policy(project.home))


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("form", FORMS)
def test_only_the_one_value_of_the_one_gee_changes(project, form, edit):
    project.write("manifests/gees.yaml", FORMS[form])
    draft, (change, path, value) = draft_of(project), EDITS[edit]
    change(draft)
    before, after = (
        {name: found.model_dump() for name, found in fleet.gees.items()}
        for fleet in (draft.fleet, draft.finish().after)
    )
    (before["007"] if len(path) == 1 else before["007"][path[0]])[path[-1]] = value
    assert repr(after) == repr(before)


@pytest.mark.parametrize("folder", ["manifests", "prod"])
def test_capture_keeps_the_spelling_of_what_a_merge_key_gave(project, folder):
    project.declare(gee("other"))
    project.write(f"{folder}/gees.yaml", FORMS["merged document"])
    project.gee("apply", *(["--overlay", folder] if folder == "prod" else [])).expect()
    edit_json(project.home / "modes/007/mode.json", role="New")
    project.gee("capture").expect()
    text = (project.root / folder / "gees.yaml").read_text()
    assert text.startswith(FORMS["merged document"])
    assert all(text.count(f"V{number}: {typed}") == 2 for number, typed in enumerate(TYPED))


def test_a_splice_that_would_change_its_neighbour_is_refused(project):
    project.write(
        "manifests/ann.yaml", HEADER.format(kind="Gee", name="007") + "spec:\n  env:\n    A: |\n      x"
    )
    with pytest.raises(GeeError, match="without disturbing"):
        draft_of(project).set(ANN, ("role",), "New")


def test_capture_widens_only_the_gee_that_was_edited(project):
    rules = {"protected_paths": ["db/**", "ci/**"]}
    base = resource("GeeTemplate", "base", autonomous={"level": "supervised"}, guardrails=rules)
    project.apply(base, gee("ann", extends=["base"]), gee("bob", extends=["base"]))
    mode = project.read_json("modes/ann/mode.json")
    edit_json(project.home / "modes/ann/mode.json", autonomous=mode["autonomous"] | {"level": "autonomous"})
    edit_json(project.home / "modes/ann/guardrails.json", protected_paths=["ci/**"])
    captured = project.gee("capture", "-o", "json").expect(2)
    assert [(row["gee"], row["verdict"]) for row in captured.json["authority"]] == [("ann", "wider")]
    assert "it would give more authority to bob" in captured.err
