"""This gee beside a later one, which is this source with new fields on every model, and a new kind."""

import ast
import json
import shutil

import pytest

from reconciler.home.retention import drop_old_revisions
from reconciler.home.store import REVISION_FORMAT, Store
from reconciler.plan.records import digest
from tests.support.homes import edit_json
from tests.support.project import REPOSITORY, gee, resource, snapshot
from tests.support.stored_homes import FORMAT_3, thaw

NEW_MODEL = """
class Added(Model):
    depth: int = 1
"""
NEW_FIELDS = """
    added_number_{0}: int = 7
    added_names_{0}: tuple[str, ...] = ()
    added_table_{0}: dict[str, Added] = {{}}
    added_model_{0}: Added = Added.model_construct()
"""
# Resolution takes each of these for a limit, of which the lowest wins.
NEW_LIMIT = "    added_limit: int | None = None\n"
LIMITS = ("ResourceLimits", "ForgeWrites")
# Resolution keys a cache by these, so they can hold no mapping.
HASHED = ("Permission", "HostPermission", "RepoPermission", "Permissions", "Ceilings", "SkillCreation")
NEW_KIND = """
class Charter(Resource):
    kind: Literal["Charter"]
    spec: EndeavorSpec = EndeavorSpec.model_construct()

KINDS["Charter"] = MANIFEST_KINDS["Charter"] = STORED_KINDS["Charter"] = Charter
"""
NEXT_FORMAT = REVISION_FORMAT + 1
NEW_FIELD = {"runtime": {"added_number_runtime": 8}}


def add_fields(file, models):
    lines = file.read_text().splitlines(keepends=True)
    additions = []
    for node in ast.parse("".join(lines)).body:
        if isinstance(node, ast.ClassDef) and any(ast.unparse(base) in models for base in node.bases):
            models.add(node.name)
            added = NEW_LIMIT if node.name in LIMITS else NEW_FIELDS.format(node.name.lower())
            if node.name in HASHED:
                added = "".join(line for line in added.splitlines(True) if "added_table" not in line)
            additions.append((node.end_lineno, added))
        elif isinstance(node, ast.ClassDef) and node.name == "Model":
            additions.append((node.end_lineno, NEW_MODEL))
        elif isinstance(node, ast.ImportFrom) and file.name != "base.py":
            additions.append((node.end_lineno, "from reconciler.resources.base import Added\n"))
    for line, added in reversed(additions):
        lines.insert(line, added)
    file.write_text("".join(lines))


@pytest.fixture(scope="module")
def newer_source(tmp_path_factory):
    package = shutil.copytree(REPOSITORY / "reconciler", tmp_path_factory.mktemp("newer") / "reconciler")
    first = [package / "resources" / f"{name}.py" for name in ("base", "guardrails", "gee")]
    rest = sorted(set((package / "resources").glob("*.py")) - set(first))
    models = {"Model"}
    for file in (*first, *rest, package / "resolve" / "effective.py"):
        add_fields(file, models)
    assert {"Secret", "Permission", "Autonomous", "GeeSpec", "EffectiveGee", "Metadata", "Fleet"} < models
    with open(package / "resources" / "kinds.py", "a") as kinds:
        kinds.write(NEW_KIND)
    return package.parent


@pytest.fixture
def newer(project, newer_source):
    return lambda *arguments: project.process(*arguments, env={"PYTHONPATH": str(newer_source)})


def digests(home):
    """Of each unit, and of each file that git owns."""
    return {key: (row.content, row.files) for key, row in Store(home).current().rows.items()}


def refused(project, *commands, saying):
    before = snapshot(project.home)
    for command in commands:
        said = project.gee(*command.split()).expect(2).err
        assert saying in said and "newer gee" in said and "upgrade gee" in said, said
    assert snapshot(project.home) == before


def test_new_fields_change_no_digest_and_no_file(project, newer, tmp_path):
    thaw(project, "applied.json")
    project.apply(flags=["--prune", "--on-drift", "fail"])
    assert Store(project.home).current_number() == 3  # as the first release wrote it
    # A key that is the Gee's own makes the plan compare this file key by key.
    edit_json(project.home / "modes/anna/mode.json", colour="green")
    newer("diff", "--verbose").expect(0)

    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    project.gee("apply", "--home", ours).expect(0)
    newer("apply", "--home", theirs).expect(0)
    assert digests(theirs) == digests(ours)
    units = [{key: unit for key, (unit, _) in digests(home).items()} for home in (theirs, project.home)]
    assert units[0] == units[1]
    project.gee("diff", "--verbose", "--home", theirs).expect(0)


@pytest.mark.parametrize("unknown", ["Charter", f"is in format {NEXT_FORMAT}"])
def test_a_revision_from_a_newer_gee_stops_this_one(project, newer, model, unknown):
    project.apply(gee("ann"))
    project.declare(gee("ann"), resource("Charter", "strict"))
    newer("apply").expect(0)
    if unknown != "Charter":
        edit_json(project.home / ".reconciler/revisions/2.json", format=NEXT_FORMAT)
    project.declare(gee("ann"))
    commands = "apply --prune", "diff", "get gees", "explain ann", "rollback 1", "run ann", "tick", "status"
    refused(project, *commands, saying=unknown)
    assert not model.requests


def test_every_release_would_refuse_a_revision_of_ours():
    """If this fails, add a step to `_REVISION_UPGRADES`."""
    released = [
        json.loads(text)["format"]
        for fixture in (REPOSITORY / "tests/product").glob("format-*/lived-in-sqlite.json")
        for path, text in json.loads(fixture.read_text())["home"].items()
        if "/revisions/" in path and path.endswith(".json")
    ]
    assert max(released) < REVISION_FORMAT


def test_what_format_2_kept_beside_a_revision_is_read_and_dropped_with_it(project):
    thaw(project, "lived-in-sqlite.json", FORMAT_3)
    store = Store(project.home)
    assert store.current().overlays == ("production",)
    assert "new" in [verdict for verdict, _, _ in store.at(1).authority_groups()]
    last, groups = store.current_number(), store.current().authority_groups()
    drop_old_revisions(store, 1)
    assert {path.name.split(".")[0] for path in project.home.glob(".reconciler/revisions/*.json")} == {
        str(last)
    }
    assert store.current().authority_groups() == groups is not None


def test_who_gained_authority_outlives_the_revision_before(project):
    project.apply(gee("ann"))
    project.apply(gee("ann"), gee("bob"))
    drop_old_revisions(Store(project.home), 1)
    ((verdict, gees, _),) = Store(project.home).current().authority_groups()
    assert (verdict, gees) == ("new", ["bob"])


def test_an_archive_or_a_saved_plan_with_a_new_field_is_refused(project, newer):
    project.declare(gee("ann"), gee("bob", **NEW_FIELD), resource("Charter", "strict"))
    newer("apply").expect(0)
    project.declare(gee("ann"))
    newer("apply", "--prune", "--allow-mass-prune").expect(0)
    project.apply(gee("ann", role="Counter"))
    project.declare(gee("ann"), gee("bob"))
    refused(project, "apply", saying="the archive of Gee/bob")

    project.declare(gee("ann", **NEW_FIELD))
    newer("diff", "--save-plan", "p.plan").expect(1)
    refused(project, "apply --plan p.plan", saying="Gee.spec.runtime.added_number_runtime")


@pytest.mark.parametrize(
    ("edit", "unknown"),
    [
        (lambda plan: plan.update(format=2), "format 2"),
        (lambda plan: plan.update(only_on="Monday"), "only_on"),
        (lambda plan: plan["consent"].update(freeze=True), "freeze"),
        (lambda plan: plan["documents"][0]["document"].update(kind="Charter"), "Charter"),
    ],
)
def test_nothing_in_a_saved_plan_is_passed_over(project, edit, unknown):
    project.apply(gee("ann"))
    project.declare(gee("ann", role="Counter"))
    project.gee("diff", "--save-plan", "p.plan").expect(1)
    plan = json.loads((project.root / "p.plan").read_text())
    edit(plan)
    project.write("p.plan", json.dumps(plan))
    refused(project, "apply --plan p.plan", saying=unknown)


@pytest.mark.parametrize(
    ("edit", "unknown"),
    [
        (lambda revision, row, unit: revision.update(format=NEXT_FORMAT), f"is in format {NEXT_FORMAT}"),
        (lambda revision, row, unit: revision.update(frozen=True), "frozen"),
        (lambda revision, row, unit: row.append("more"), "its rows"),
        (lambda revision, row, unit: unit.update(signature=""), "signature"),
        (lambda revision, row, unit: unit["gee"].update(curfew=22), "effective.curfew"),
        (lambda revision, row, unit: unit["gee"]["runtime"].update(sandbox="vm"), "runtime.sandbox"),
    ],
)
def test_nothing_in_a_revision_is_passed_over(project, edit, unknown):
    project.apply(gee("ann"))
    store, revision = Store(project.home), project.read_json(".reconciler/revisions/1.json")
    ((name, shard),) = revision["rows"].items()
    row = store.read_json(shard)["Gee/ann"]
    unit = store.read_json(row[1])
    edit(revision, row, unit)

    def stored(value):
        data = json.dumps(value).encode()
        (project.home / ".reconciler/objects" / digest(data)).write_bytes(data)
        return digest(data)

    row[1] = stored(unit)
    revision["rows"][name] = stored({"Gee/ann": row})
    (project.home / ".reconciler/revisions/1.json").write_text(json.dumps(revision))
    refused(project, "explain ann", "apply", saying=unknown)
