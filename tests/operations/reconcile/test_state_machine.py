"""Applies, hand edits, renames, prunes and rollbacks in any order, against a model of what must remain."""

import json
import random
from copy import deepcopy
from itertools import count

import pytest

from tests.support.homes import edit_json, kept_anywhere
from tests.support.project import resource, team

pytestmark = pytest.mark.slow

NAMES = ["ann", "bob", "cy", "dee", "eve"]


class Machine:
    """`fleet` maps each name to its Gee: a mission, whether it is in the team, and what it has earned."""

    def __init__(self, project, seed):
        self.project, self.random, self.serial = project, random.Random(seed), count()
        self.fleet, self.archive, self.revisions = {}, [], {}
        self.edited, self.precious = set(), []
        self.add()

    def unique(self, what):
        return f"{what} {next(self.serial)}\n"

    def pick(self):
        return self.random.choice(sorted(self.fleet)) if self.fleet else None

    def free_name(self):
        free = [name for name in NAMES if name not in self.fleet]
        return self.random.choice(free) if free else None

    def declare(self, renamed=None):
        gees = (
            resource("Gee", name, (renamed or {}).get(name), mission=gee["mission"])
            for name, gee in self.fleet.items()
        )
        self.project.declare(
            team("red", gees=[name for name, gee in self.fleet.items() if gee["red"]]), *gees
        )

    def run(self, *command):
        result = self.project.gee(*command, "-o", "json").expect(0).json
        drifted = {change["name"] for change in result["changes"] if change["drift"]}
        edited = {name for name, gee in self.fleet.items() if gee["identity"] in self.edited}
        assert drifted == edited
        self.edited -= {gee["identity"] for gee in self.fleet.values()}
        for name, gee in self.fleet.items():
            if gee["identity"] is None:
                gee["identity"] = self.unique("Earned")
                (self.project.home / "modes" / name / "identity.md").write_text(gee["identity"])
                self.precious.append(gee["identity"])
        if result["revision"]:
            self.revisions[result["revision"]] = deepcopy(self.fleet)
        self.declare()
        self.check()

    def apply(self, renamed=None):
        self.declare(renamed)
        self.run("apply", "--prune", "--allow-mass-prune")

    def check(self):
        home = self.project.home
        self.project.gee("diff", "--prune", "--verbose").expect(0)
        assert sorted(path.name for path in (home / "modes").iterdir()) == sorted(self.fleet)
        for name, gee in self.fleet.items():
            assert (home / "modes" / name / "identity.md").read_text() == gee["identity"]
            assert (home / "modes" / name / "mission.md").read_text() == gee["mission"]
            mode = json.loads((home / "modes" / name / "mode.json").read_text())
            assert mode.get("teams", []) == (["red"] if gee["red"] else [])

    def add(self):
        if name := self.free_name():
            archived = [entry for entry in self.archive if entry[0] == name]
            identity = archived[-1][1] if archived else None
            self.archive = [entry for entry in self.archive if entry[1] != identity]
            self.fleet[name] = {"mission": self.unique("Mission"), "red": False, "identity": identity}
            self.apply()

    def change(self):
        if name := self.pick():
            self.fleet[name] |= {"mission": self.unique("Mission"), "red": self.random.random() < 0.5}
            self.apply()

    def edit_by_hand(self):
        if name := self.pick():
            folder, text = self.project.home / "modes" / name, self.unique("By hand")
            if self.fleet[name]["identity"] in self.edited:
                return
            if self.random.random() < 0.5:
                (folder / "mission.md").write_text(text)
                self.precious.append(text)
            else:
                edit_json(folder / "mode.json", name="someone-else")
            self.edited.add(self.fleet[name]["identity"])

    def rename(self):
        if (old := self.pick()) and (new := self.free_name()):
            self.fleet[new] = self.fleet.pop(old)
            self.apply({new: {"renamed_from": old}})

    def prune(self):
        if name := self.pick():
            self.archive.append((name, self.fleet.pop(name)["identity"]))
            self.apply()

    def roll_back(self):
        number = self.random.choice(sorted(self.revisions))
        left, self.fleet = self.fleet, deepcopy(self.revisions[number])
        present = {gee["identity"] for gee in self.fleet.values()}
        self.archive += [(name, gee["identity"]) for name, gee in left.items()]
        self.archive = [entry for entry in self.archive if entry[1] not in present]
        self.run("rollback", number)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_lost_and_no_drift_is_false(project, seed):
    machine = Machine(project, seed)
    moves = [
        machine.add,
        machine.change,
        machine.edit_by_hand,
        machine.rename,
        machine.prune,
        machine.roll_back,
    ]
    for move in machine.random.choices(moves, weights=[3, 2, 3, 2, 2, 2], k=30):
        move()
    assert len(machine.revisions) > 10
    assert all(kept_anywhere(project.home, text.encode()) for text in machine.precious)
