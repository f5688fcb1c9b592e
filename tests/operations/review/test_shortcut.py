"""A review that resolves only part of its base says just what a comparison of two whole fleets does."""

import os
import random
from copy import deepcopy

import pytest

from reconciler.manifest.load import LoadCache
from reconciler.operations.review import branches
from reconciler.plan.checking import checked_fleet
from tests.operations.reconcile.test_incremental import FLAGS, WAYS_TO_REACH, started_author
from tests.resolve.test_owned_folder_edits import FIELDS, Folder
from tests.support.owned_folders import declare_owned_fleet
from tests.support.project import gee, resource, team, tools

SEEDS = range(int(os.environ.get("SEEDS", "3")))


class Reviewer:
    def __init__(self, project):
        self.project = project
        self.spared = []
        """For each base that was valid, the Gees that were not resolved again."""

    def both_ways(self, base, *flags):
        real = branches.checked_beside

        def watched(manifests, known):
            fleet = real(manifests, known)
            self.spared.append(set(fleet.spared))
            return fleet

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(branches, "checked_beside", watched)
            quick = self.project.gee("diff", "--base", base, *flags)
            patch.setattr(branches, "checked_beside", lambda manifests, known: checked_fleet(manifests).fleet)
            patch.setattr(branches, "LoadCache", lambda **_: LoadCache())
            whole = self.project.gee("diff", "--base", base, *flags)
        assert (quick.code, quick.out, quick.err) == (whole.code, whole.out, whole.err)
        assert "internal error" not in quick.err
        return quick


@pytest.fixture
def reviewer(project):
    return Reviewer(project)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_it_equals_the_whole_review_over_random_edits(project, reviewer, seed):
    """Each edit is also reviewed as its own revert, so that some bases are not valid."""
    author = started_author(project, seed)
    author.drift = author.pin = author.comment  # A review has no home.
    rule = resource("Guardrail", "company", applies_to="all", **tools("exclude", "Task"))
    project.declare(rule, path="policy.yaml")
    flags = *FLAGS, *(("--policy", "policy.yaml") if seed % 2 else ())
    base = project.commit()
    for _ in range(12):
        good = author.state()
        for _ in range(author.pick([1, 1, 1, 2, 3])):
            author.edit()
        author.write()
        edited, output = project.commit(), author.pick(["json", "json", "markdown"])
        is_valid = reviewer.both_ways(base, "--head", edited, *flags, "-o", output).code < 2
        project.git("restore", "--source", base, "--", "manifests", "production")
        reviewer.both_ways(edited, *flags, "-o", output)
        if is_valid:
            base = edited
            for document in author.documents.values():  # While there is a rename, no Gee is spared.
                document["metadata"].pop("renamed_from", None)
        else:
            author.go_back_to(good)
    assert any(reviewer.spared)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_it_equals_the_whole_review_over_random_edits_in_an_owned_folder(project, reviewer, seed):
    declare_owned_fleet(project)
    folder = Folder(project, chance := random.Random(seed))
    folder.write()
    base = project.commit()
    for kind, path in chance.sample(FIELDS, 12):
        earlier = deepcopy(folder.documents)
        folder.set(kind, path)
        chance.choice([folder.rename, folder.move, folder.remove, folder.add, *[list] * 5])()
        folder.write()
        edited = project.commit()
        is_valid = reviewer.both_ways(base, "--head", edited, "-o", "json").code < 2
        project.git("restore", "--source", base, "--", "manifests")
        reviewer.both_ways(edited, "-o", "json")
        if is_valid:
            base = edited
        else:
            folder.documents = earlier
    assert any(reviewer.spared)


@pytest.mark.parametrize(("ann", "before", "after"), [way[:3] for way in WAYS_TO_REACH])
def test_each_way_that_an_edit_reaches_a_gee_in_another_file(project, reviewer, ann, before, after):
    project.declare(gee("ann", **ann), path="manifests/ann.yaml")
    project.declare(team("red"), gee("idle"), path="manifests/rest.yaml")
    commits = []
    for document in (before, after, before):
        project.declare(*filter(None, [document]), team("y"), path="manifests/edited.yaml")
        commits.append(project.commit())
    reviewer.both_ways(commits[0], "--head", commits[1], "-o", "json")
    reviewer.both_ways(commits[1], "--head", commits[2], "-o", "json")


def test_only_the_gees_that_a_change_reaches_are_resolved_twice(project, reviewer):
    project.declare(gee("ann", teams=["red"]), gee("bob"), gee("cy", replicas=2), path="manifests/gees.yaml")
    project.declare(team("red", guardrails=tools("exclude", "Bash")), path="manifests/red.yaml")
    base = project.commit()
    project.declare(team("red"), path="manifests/red.yaml")
    (ann,) = reviewer.both_ways(base, "-o", "json").expect(1).json["authority"]
    assert (ann["gee"], ann["verdict"], reviewer.spared) == ("ann", "wider", [{"bob", "cy"}])


def test_a_selector_that_moves_reaches_both_the_gee_it_leaves_and_the_one_it_takes(project, reviewer):
    def declare(name):
        rule = resource("Guardrail", "strict", applies_to={"gees": [name]}, **tools("exclude", "Bash"))
        project.declare(gee("ann"), gee("bob"), gee("cy"), rule)

    declare("ann")
    base = project.commit()
    declare("bob")
    judged = reviewer.both_ways(base, "-o", "json").expect(1).json["authority"]
    assert {entry["gee"]: entry["verdict"] for entry in judged} == {"ann": "wider", "bob": "narrower"}
    assert reviewer.spared == [{"cy"}]


def test_no_gee_is_spared_when_either_side_has_a_rename(project, reviewer):
    commits = []
    for named in (team("red"), team("blue", metadata={"renamed_from": "red"}), team("blue")):
        project.declare(gee("ann"), named)
        commits.append(project.commit())
    reviewer.both_ways(commits[0], "--head", commits[1], "-o", "json")
    reviewer.both_ways(commits[1], "--head", commits[2], "-o", "json")
    assert reviewer.spared == [set(), set()]


def test_gees_that_are_spared_count_against_a_mass_prune(project, reviewer):
    project.declare(gee("ann", replicas=3), path="manifests/kept.yaml")
    project.declare(gee("bob"), gee("cy"), path="manifests/gone.yaml")
    base = project.commit()
    (project.root / "manifests/gone.yaml").unlink()
    assert reviewer.both_ways(base, "-o", "json").expect(1).json["blockers"] == []
    assert reviewer.spared == [{"ann"}]


def test_an_overlay_merges_over_a_gee_whose_yaml_was_dropped(project, reviewer):
    project.declare(gee("ann", files={"notes": "Be kind."}), path="manifests/ann.yaml")
    project.declare(gee("ann", role="Clerk"), path="production/ann.yaml")
    base = project.commit()
    project.declare(gee("ann", role="Analyst"), path="production/ann.yaml")
    assert "Clerk -> Analyst" in reviewer.both_ways(base, *FLAGS).expect(1).out


def test_a_file_in_git_may_not_be_larger_than_one_on_disk(project):
    project.declare(gee("ann"))
    base = project.commit()
    project.write("manifests/big.yaml", b"#".ljust(4 * 2**20 + 1, b"x"))
    refusal = project.gee("diff", "--base", base, "--head", project.commit()).expect(2).err
    assert "big.yaml is larger than 4 MiB" in refusal
