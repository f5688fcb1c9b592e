"""A plan that starts from the cache says and stores just what a whole plan does."""

import json
import os
import random
import shutil
from collections import Counter

import pytest
import yaml

from reconciler.home.cache import CACHE, read_cache
from reconciler.home.store import Store
from reconciler.operations.reconcile import planning
from tests.support.project import gee, limits, resource, team, tools

FLAGS = "--overlay", "production"
NAMES = {
    "Gee": ("ann", "bob", "cy", "dee", "eve", "fay", "gus", "hal", "ida", "jo", "kit", "ann-1"),
    "Team": ("red", "blue", "green"),
    "Endeavor": ("launch", "audit"),
    "GeeTemplate": ("base", "senior"),
    "Guardrail": ("strict", "frugal"),
    "Objective": ("ship", "tidy"),
    "Trigger": ("hook",),
    "Fleet": ("acme",),
}
FILES = [f"manifests/{name}.yaml" for name in ("ann", "several")]
LABELS = [
    {},
    {"env": "prod"},
    {"env": "Prod"},
    {"env": "dev"},
    {"Env": "prod", "env": "dev"},
    {"Env": "prod"},
]


class Author:
    """Edits a fleet at random. Most edits are valid, and many cause a warning or a note."""

    def __init__(self, project, seed):
        self.project, self.chance, self.pick = project, (chance := random.Random(seed)), chance.choice
        self.documents, self.places, self.overlay, self.comments = {}, {}, {}, Counter()
        self.texts = {"shared.md": "Be kind.", "skill/SKILL.md": "Add up.", "notes.yaml": "a: 1"}

    def some(self, kind):
        declared = [name for found, name in self.documents if found == kind]
        return self.chance.sample(declared, min(len(declared), self.pick([0, 1, 1, 2])))

    def selector(self):
        field, kind = self.pick([("gees", "Gee"), ("teams", "Team"), ("endeavors", "Endeavor")])
        return self.pick(["all", {"labels": self.pick(LABELS[1:])}, *[{field: self.some(kind)}] * 2])

    def guardrails(self):
        return self.pick(
            [
                tools("exclude", self.pick(["Bsah", "Write", "Read", "mcp__trackr__*"])),
                tools("exclude", "Bash", "Edit"),
                limits(max_cost_usd_per_day=self.pick([1, 5, 50])),
                {"ceilings": {"level": "supervised"}},
                {"call_rules": [{"deny": ["Bash"], "matching": ["git diff:*"]}]},
                denying("skills", "reprot"),
                denying("repos", "https://example.com/other"),
                denying("secrets", "token"),
            ]
        )

    def fields(self, kind):
        pick, some = self.pick, self.some
        repos = [pick(["https://example.com/acme/site", "https://example.com/other/api"])]
        profile = {
            "role": pick(["Analyst", "Clerk"]),
            "teams": some("Team"),
            "endeavors": pick([some("Endeavor")] * 5 + [["undeclared"]]),
            "guardrails": self.guardrails(),
            "instructions": pick([{"file": "shared.md"}] * 4 + ["notes.md"]),
            "autonomous": pick(
                [
                    {"level": "autonomous"},
                    {"heartbeat_interval_seconds": pick([600, 900])},
                    {"delivery_channels": ["memory"]},
                ]
            ),
            "files": pick(
                [
                    {pick(["skills/report", "skills/reprot"]): {"dir": "skill"}},
                    {"notes": {"file": "notes.yaml"}},
                ]
            ),
            "mcp_servers": [{"name": pick(["tracker", "trackr"]), "command": "serve"}],
            "memory_visibility": "omniscient",
            "repos": repos,
        }
        group = {"gees": some("Gee"), "guardrails": self.guardrails()}
        group[pick(["shared_max_cost_usd_per_day", "shared_max_cost_usd_per_month"])] = pick([3, 30])
        rare = pick([{"is_prime": True}, *[{"replicas": pick([0, 1, 2, 2])}] * 3, {"credentials": None}])
        return {
            "Gee": pick([profile] * 3 + [{"teams": some("Team")}]) | rare | {"extends": some("GeeTemplate")},
            "GeeTemplate": profile,
            "Team": group | {"repos": repos, "credentials": {"TOKEN": {"secret": "token"}}},
            "Endeavor": group | {"teams": some("Team")},
            "Guardrail": {"applies_to": self.selector()} | self.guardrails(),
            "Objective": {"assign": self.selector(), "closed": pick([None, "done"])},
            "Trigger": {"assign": self.selector()},
            "Fleet": {"guidance": pick(["Be brief.", "Be fair."])}
            | {"access": [{"role": "viewer", "users": ["kim"], "gees": self.selector()}]},
        }[kind]

    def add(self, kind=None):
        kind = kind or self.pick([*NAMES, "Gee", "Gee"])
        name = self.pick(NAMES[kind])
        required = {
            "Guardrail": {"applies_to": self.selector()},
            "Objective": {"title": "Ship"},
            "Trigger": {"event": ["hook"], "assign": self.selector(), "task": "Look."},
            "Fleet": {"owner": "acme"},
        }
        self.documents[kind, name] = resource(kind, name, **required.get(kind, {}))
        self.places.setdefault((kind, name), self.pick([f"manifests/{name}.yaml"] * 4 + FILES[1:]))
        for _ in range(3):
            self.change((kind, name))

    def change(self, key=None):
        kind, _ = key = key or self.pick(list(self.documents))
        field, value = self.pick(list(self.fields(kind).items()))
        self.documents[key]["spec"][field] = value

    def unset(self):
        if spec := self.documents[self.pick(list(self.documents))]["spec"]:
            del spec[self.pick(list(spec))]

    def relabel(self):
        self.documents["Gee", self.pick(self.some("Gee") or ["ann"])]["metadata"]["labels"] = self.pick(
            LABELS
        )

    def remove(self):
        del self.documents[key := self.pick([key for key in self.documents if key != ("Gee", "ann")])]
        self.overlay.pop(key, None)

    def rename(self):
        kind, old = self.pick([key for key in self.documents if key not in self.overlay and key[1] != "ann"])
        document = self.documents.pop((kind, old))
        new = document["metadata"].pop("renamed_from", None) or f"{old}x"
        document["metadata"] |= {"name": new} | ({} if len(new) < len(old) else {"renamed_from": old})
        self.documents[kind, new], self.places[kind, new] = document, self.places[kind, old]

    def finish_renaming_the_fleet(self):
        """While it has `renamed_from` it counts as edited, and no plan spares a Gee."""
        for (kind, _), document in self.documents.items():
            if kind == "Fleet":
                document["metadata"].pop("renamed_from", None)

    def move(self):
        self.places[self.pick(list(self.documents))] = self.pick(FILES)

    def comment(self):
        self.comments[self.pick(list(self.places.values()))] += 1

    def retext(self):
        self.texts[self.pick([*self.texts, "skill/more.md"])] = f"a: {self.chance.random()}"

    def lay_over(self):
        kind, name = key = self.pick([*self.documents, ("Gee", "bobb")])
        if not self.overlay.pop(key, None):
            self.overlay[key] = resource(kind, name, **dict([self.pick(list(self.fields(kind).items()))]))

    def drift(self):
        owned = [path for path in sorted(self.project.home.glob("[mte]*/*/*.*")) if path.is_file()]
        path = self.pick([path for path in owned if path.suffix in (".json", ".hash")])
        path.unlink() if self.chance.random() < 0.3 else path.write_text(path.read_text().swapcase())

    def pin(self):
        rule = resource("Guardrail", "company", applies_to="all", **self.guardrails())
        self.project.declare(rule, path="policy.yaml")
        self.project.gee("policy", "set", "policy.yaml").expect()

    def edit(self):
        often = [self.change] * 8 + [self.add, self.relabel, self.lay_over, self.comment, self.remove] * 2
        rarely = [self.pin] if self.chance.random() < 0.3 else []
        self.pick([*often, *rarely, *[self.rename] * 3, self.unset, self.move, self.retext, self.drift])()

    def write(self):
        for folder in ("manifests", "production"):
            shutil.rmtree(self.project.root / folder, ignore_errors=True)
        for file in set(self.places.values()):
            if held := [one for key, one in self.documents.items() if self.places[key] == file]:
                self.project.write(
                    file, "#\n" * self.comments[file] + yaml.dump_all(held, Dumper=yaml.CSafeDumper)
                )
        self.project.declare(gee("ann"), path="production/always.yaml")
        for (kind, name), document in self.overlay.items():
            self.project.declare(document, path=f"production/{kind}-{name}.yaml")
        for name, text in self.texts.items():
            if name != "notes.yaml" or "notes.yaml" in json.dumps([*self.documents.values()]):
                self.project.write(f"manifests/{name}", text)
            self.project.write(f"production/{name.replace('.yaml', '.txt')}", text)

    def state(self):
        return json.dumps([[*mapping.items()] for mapping in (self.documents, self.overlay)])

    def go_back_to(self, state):
        self.documents, self.overlay = ({tuple(key): one for key, one in part} for part in json.loads(state))


@pytest.fixture
def spared(monkeypatch):
    """For each plan that started from the cache, the Gees that it did not resolve."""
    found, real = [], planning.check_changes

    def watched(*arguments, **options):
        if checked := real(*arguments, **options):
            found.append(set(checked.fleet.spared))
        return checked

    monkeypatch.setattr(planning, "check_changes", watched)
    return found


def stored(home):
    """All that an apply leaves, but for what is random."""
    snapshot, cache = Store(home).current(), read_cache(Store(home))
    rows = {
        key: (row.content, row.declared_by, row.formerly, [*row.files]) for key, row in snapshot.rows.items()
    }
    summaries = cache and {
        name: [outlines, sorted(findings), *rest]
        for name, (outlines, findings, *rest) in json.loads(cache.summaries).items()
    }
    revision = snapshot.revision
    return rows, revision.places, revision.first_lines, cache and cache[1:4], summaries


def applied_both_ways(project, *flags):
    twin = project.home.with_name("twin")
    shutil.rmtree(twin, ignore_errors=True)
    shutil.copytree(project.home, twin, ignore=shutil.ignore_patterns("cache"))
    quick, whole = (
        project.gee("apply", *flags, "-o", "json", "--home", home) for home in (project.home, twin)
    )
    assert (quick.code, quick.out, quick.err) == (whole.code, whole.out, whole.err)
    if not quick.code and quick.json["revision"]:
        assert stored(project.home) == stored(twin)
    return quick


def started_author(project, seed):
    """One that has written a valid fleet, with resources of every kind."""
    author = Author(project, seed)
    author.documents["Gee", "ann"], author.places["Gee", "ann"] = gee("ann"), FILES[0]
    for kind in [*NAMES, *["Gee"] * 14, "Team", "Team"]:
        good = author.state()
        author.add(kind)
        author.write()
        if project.gee("validate", *FLAGS).code:
            author.go_back_to(good)
    author.write()
    return author


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "4"))))
def test_it_equals_the_whole_plan_over_random_edits(project, spared, seed):
    author = started_author(project, seed)
    project.gee("apply", *FLAGS).expect()
    for _ in range(20):
        good = author.state()
        for _ in range(author.pick([1, 1, 1, 2, 3])):
            author.edit()
        author.write()
        if applied_both_ways(project, *FLAGS, *author.pick([["--prune"]] * 9 + [[]])).code:
            author.go_back_to(good)
        else:
            author.finish_renaming_the_fleet()
    assert any(spared)


def denying(group, item):
    return {"permissions": {group: {"mode": "exclude", "items": [item]}}}


AWAKE = {"level": "autonomous"}
SERVER = {"name": "tracker", "command": "serve"}
WAYS_TO_REACH = [
    ({"extends": ["x"]}, resource("GeeTemplate", "x"), resource("GeeTemplate", "x", role="New"), "New"),
    ({}, team("x"), team("x", gees=["ann"], guardrails=tools("none")), "no tools left"),
    (
        {"teams": ["red"]},
        None,
        resource("Endeavor", "x", teams=["red"], guardrails=tools("none")),
        "no tools",
    ),
    ({"replicas": 0, "teams": ["x"]}, team("x"), None, "unknown Team"),
    ({"replicas": 1}, None, gee("ann-1"), "duplicate"),
    ({"is_prime": True}, None, gee("bob", is_prime=True), "both prime"),
    ({"endeavors": ["lunch"]}, None, resource("Endeavor", "launch"), "did you mean 'launch'"),
    ({"autonomous": AWAKE}, resource("Objective", "x", title="X", assign="all"), None, "nothing to wake"),
    (
        {"metadata": {"labels": {"env": "Prod"}}},
        None,
        resource("Guardrail", "x", applies_to={"labels": {"env": "prod"}}),
        "by the spelling",
    ),
    (
        {"mcp_servers": [SERVER], "guardrails": denying("mcp_servers", "trackr")},
        gee("bob", mcp_servers=[SERVER | {"name": "trackr"}]),
        gee("bob"),
        "did you mean 'tracker'",
    ),
    (
        {"teams": ["x"], "replicas": 2},
        team("x", guardrails=tools("exclude", "Bash")),
        team("z", metadata={"renamed_from": "x"}, guardrails=tools("exclude", "Bash")),
        '"same"',
    ),
    (
        {"metadata": {"labels": {"Env": "prod", "env": "dev"}}},
        None,
        resource("Guardrail", "x", applies_to={"labels": {"Env": "prod"}}, **tools("none")),
        "no tools",
    ),
    ({"teams": ["x"]}, *[team("x", guardrails=tools("exclude", "Write"))] * 2, "other.yaml"),
]


@pytest.mark.parametrize(("ann", "before", "after", "said"), WAYS_TO_REACH)
def test_each_way_that_an_edit_reaches_a_gee_in_another_file(project, ann, before, after, said):
    project.declare(gee("ann", **ann), path="manifests/ann.yaml")
    project.declare(team("red"), path="manifests/red.yaml")
    project.declare(gee("idle"), path="manifests/idle.yaml")
    for document, file in ((before, "manifests/first.yaml"), (after, "manifests/other.yaml")):
        (project.root / "manifests/first.yaml").unlink(missing_ok=True)
        project.declare(*filter(None, [document]), team("y", description=file), path=file)
        result = (
            applied_both_ways(project, "--prune") if project.home.exists() else project.gee("apply").expect()
        )
    assert said in result.out + result.err


def test_a_rename_is_reported_at_the_fleets_entry_that_has_the_old_name(project):
    access = [
        {"role": role, "users": ["kim"], "gees": {"gees": [name]}}
        for role, name in (("viewer", "ann"), ("operator", "bob"))
    ]
    project.declare(resource("Fleet", "acme", owner="acme", access=access))
    start(project)
    project.declare(gee("anna", metadata={"renamed_from": "ann"}), path="manifests/ann.yaml")
    assert "Gee/ann is now Gee/anna" in applied_both_ways(project).err


def start(project):
    for name, teams in {"ann": ["red"], "bob": ["red"], "cy": [], "dee": []}.items():
        project.declare(gee(name, teams=teams), path=f"manifests/{name}.yaml")
    project.declare(team("red"), path="manifests/red.yaml")
    project.gee("apply").expect()


def test_only_the_gees_that_an_edit_reaches_are_resolved(project, spared):
    start(project)
    project.declare(gee("cy", role="Clerk"), path="manifests/cy.yaml")
    project.gee("apply").expect()
    project.declare(team("red", guardrails=tools("none")), path="manifests/red.yaml")
    project.gee("apply").expect()
    (project.home / "modes/dee/mode.json").unlink()
    assert [change["name"] for change in project.diff()["changes"]] == ["dee"]
    assert spared == [{"ann", "bob", "dee"}, {"cy", "dee"}, {"ann", "bob", "cy"}]


@pytest.mark.parametrize("fault", ["gone", "cut", "altered", "folder", "stale", "other code"])
def test_a_damaged_or_stale_cache_is_only_slower(project, spared, monkeypatch, fault):
    start(project)
    cache = project.home / CACHE
    earlier = cache.read_bytes()
    project.declare(team("red", guardrails=tools("none")), path="manifests/red.yaml")
    project.gee("apply").expect()
    project.declare(team("red"), path="manifests/red.yaml")
    expected, data = project.gee("diff"), cache.read_bytes()
    spared.clear()
    cache.unlink()
    if fault == "folder":
        cache.mkdir()
    elif fault != "gone":
        spoilt = {"cut": data[:-9], "altered": data.replace(b'["red"]', b'["rad"]'), "stale": earlier}
        cache.write_bytes(spoilt.get(fault, data))
    if fault == "other code":
        monkeypatch.setattr("reconciler.home.cache._code_digest", lambda: "another")
    assert project.gee("diff") == expected and expected.code == 1 and not spared
    project.gee("apply").expect()
    assert project.gee("diff").expect().out == "No changes.\n"


def test_manifests_are_applied_as_they_were_when_read(project):
    start(project)
    project.declare(team("red", description="New"), path="manifests/red.yaml")
    reading = planning.Reading(project.home, [], [])
    project.declare(gee("ann", role="Edited while it waited for the lock"), path="manifests/ann.yaml")
    for _ in ("from the cache", "whole"):
        plan = planning.propose(project.home, planning.Request(reading)).plan
        assert [str(change.key) for change in plan.changes] == ["Team/red"]
        reading.cache = None
