"""Which Gees a role reaches, and what is said of the others."""

from types import SimpleNamespace

import pytest

from reconciler.actor import Actor, Claims
from reconciler.diagnostics import Forbidden, NotFound
from reconciler.home.applied import load_applied
from reconciler.operations.access import find_scope, may, scope_of
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.objectives import update_as_seen
from reconciler.operations.outcomes import rate_as_seen
from reconciler.operations.pauses import resume_as_seen
from tests.support.activations import fleet
from tests.support.project import Project, gee

OWNER = Actor("owner")
ACCESS = [
    {"role": "operator", "users": ["kim"], "gees": {"gees": ["mine", "pool-1", "duo"]}},
    {"role": "approver", "users": ["kim"], "gees": {"gees": ["seen"]}},
    {"role": "viewer", "users": ["kim"], "gees": {"gees": ["pool"]}},
    {"role": "operator", "users": ["Kay@example.com", "other@example.com"], "groups": ["ops"]},
    {"role": "operator", "users": ["lee"], "gees": {"gees": ["pool-1"]}},
]


def person(subject, **claims):
    return Actor(subject, claims=Claims(subject, **claims))


@pytest.fixture(scope="module")
def applied(tmp_path_factory):
    """Filled by the first test, so that the apply sees a scratch environment."""
    folder = tmp_path_factory.mktemp("roles")
    return Project(folder / "fleet", folder / "home")


@pytest.fixture
def home(applied, monkeypatch):
    """No test changes it."""
    if not applied.home.exists():
        monkeypatch.chdir(applied.root)
        pools = gee("pool", replicas=2), gee("duo", replicas=2)
        applied.declare(*map(gee, ("mine", "seen", "hidden")), *pools, fleet(access=ACCESS))
        applied.gee("apply", "--home", applied.home).expect()
    revision = load_applied(applied.home)
    return SimpleNamespace(fleet=lambda: revision)


def test_whom_an_entry_names(home):
    for claims, named in [
        ({"verified_email": "KAY@example.com"}, True),
        ({"groups": frozenset({"ops", "other"})}, True),
        ({"verified_email": "\u212aay@example.com"}, False),
        ({"verified_email": "\udc80ay@example.com"}, False),
        ({"groups": frozenset({"other"})}, False),
        ({}, False),
    ]:
        assert may(home, person("someone", **claims), "operator") == named, claims


def test_each_role_has_the_gees_of_its_own_entries_and_a_viewer_those_of_all(home):
    operated = {"mine", "pool-1", "duo-1", "duo-2"}
    kim, uids = person("kim"), home.fleet().gee_uids
    for role, names in [
        ("operator", operated),
        ("approver", {"seen"}),
        ("viewer", {*operated, "seen", "pool-2"}),
    ]:
        scope = scope_of(home, kim, role)
        assert (scope.names, scope.is_whole, may(home, kim, role)) == (names, False, True)
        assert {name for name in uids if may(home, kim, role, name)} == names
        assert {name for name, uid in uids.items() if scope.has_uid(uid)} == names
        assert {name for name in uids if scope.would_have(home.fleet().gee(name).spec)} == names
        with pytest.raises(
            Forbidden, match=f"kim may not do this: this needs the role {role} over every Gee"
        ):
            scope.check_whole("this")


def test_the_owner_and_a_role_over_all_reach_even_what_is_not_applied(home):
    for actor in (OWNER, person("someone", groups=frozenset({"ops"}))):
        scope = scope_of(home, actor, "operator")
        scope.check_whole("this")
        assert scope.has("removed") and scope.has_uid("removed") and scope.uids is None
        assert scope.would_have(home.fleet().gee("hidden").spec)
        assert [found.name for found in scope.gees_named("pool")] == ["pool-1", "pool-2"]
        with pytest.raises(NotFound, match="mine"):
            scope.gees_named("mien")


def test_a_gee_out_of_reach_is_refused_and_one_out_of_sight_is_unknown(home):
    kim, lee = (scope_of(home, person(name), "operator") for name in ("kim", "lee"))
    assert kim.gee("mine").name == "mine"
    assert [found.name for found in kim.gees_named("duo")] == ["duo-1", "duo-2"]
    for find, name in [(kim.gee, "seen"), (kim.gees_named, "seen"), (kim.gees_named, "pool")]:
        with pytest.raises(Forbidden, match=f"it needs the role operator over {name}"):
            find(name)
    for find, name in [(kim.gee, "hidden"), (kim.gees_named, "hiden"), (lee.gees_named, "pool")]:
        with pytest.raises(NotFound) as refused:
            find(name)
        said = refused.value.message, refused.value.diagnostics[0].remedy
        assert said == (f"unknown Gee '{name}'", "it may be outside your access")


def test_someone_without_the_role_is_told_how_it_is_given(home):
    how = "roles are given in the Fleet's `access`, by a change to its manifest"
    assert find_scope(home, person("lee"), "approver") is None
    for note, remedy in [("", how), ("No groups were sent.", f"{how}. No groups were sent.")]:
        with pytest.raises(Forbidden) as refused:
            scope_of(home, person("lee", note=note), "approver")
        assert (refused.value.message, refused.value.diagnostics[0].remedy) == (
            "lee does not have the role approver",
            remedy,
        )


def test_an_operation_runs_only_for_its_role_and_with_that_roles_gees(home):
    @operation("approver")
    def decide(scope, number, verb="approve") -> tuple:
        return scope.names, number, verb

    @host_operation
    def back_up(home, actor, file) -> str:
        return f"{actor.name} {file}"

    assert decide(home, person("kim"), 1, verb="deny") == ({"seen"}, 1, "deny")
    assert (decide(home, OWNER, 1), back_up(home, OWNER, "file")) == ((None, 1, "approve"), "owner file")
    for refused, actor in [(decide, person("lee")), (back_up, person("any", groups=frozenset({"ops"})))]:
        with pytest.raises(Forbidden):
            refused(home, actor, 1)
    assert (list(decide.parameters), list(back_up.parameters)) == (["number", "verb"], ["file"])
    assert (decide.name, decide.result_type) == ("decide", tuple)


@pytest.mark.parametrize(
    "change",
    [
        lambda scope: rate_as_seen(scope, "", "a1", "good"),
        lambda scope: resume_as_seen(scope, "", "mine"),
        lambda scope: update_as_seen(scope, "", "fix-it", status="open"),
    ],
)
def test_a_viewers_scope_is_not_enough_for_a_form(project, change):
    project.apply(gee("mine"), fleet(access=[{"role": "viewer", "users": ["kim"]}]))
    with Home(project.home) as opened, pytest.raises(Forbidden, match="role operator"):
        change(scope_of(opened, person("kim")))


def test_a_new_name_is_told_only_to_those_who_may_see_it(project):
    access = fleet(access=[{"role": "viewer", "users": ["kim"], "gees": {"gees": ["mine"]}}])
    project.apply(gee("mine"), gee("old"), access)
    project.apply(gee("mine"), gee("secret", metadata={"renamed_from": "old"}), access)
    with Home(project.home) as opened:
        for actor, is_told in ((OWNER, True), (person("kim"), False)):
            with pytest.raises(NotFound) as refusal:
                scope_of(opened, actor).gee("old")
            assert ("secret" in refusal.value.diagnostics[0].remedy) == is_told
