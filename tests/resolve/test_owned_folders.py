"""No edit in an owned folder changes a Gee outside it, or takes a Gee beyond its Team's bounds."""

import shutil

import pytest

from reconciler.diagnostics import Forbidden
from reconciler.editing.draft import Draft
from reconciler.editing.requests import Wish, granting
from reconciler.home.stored import StoredFleet
from reconciler.manifest.sources import DiskSource
from reconciler.resources.kinds import Key
from tests.support.owned_folders import (
    EDIT,
    FOLDER,
    LEDGER,
    PLATFORM,
    SHOP,
    TEAMS,
    VAULT,
    declare_owned_fleet,
    declare_teams,
    line_of,
    platform,
    shop_team,
)
from tests.support.project import gee, limits, resource, team

GATE = "--fail-on-widening", "--allow-widening", "team:shop"
OUTSIDE = "manifests/platform/more.yaml"
IMAGE = "registry.example/pay@sha256:" + "a" * 64


@pytest.fixture
def owned(project):
    declare_owned_fleet(project)
    return project


def refused(project, *arguments):
    result = project.gee(*(arguments or ["validate"])).expect(2)
    return result.out + result.err


def explained(project, name, *flags):
    return project.gee("explain", name, "-o", "json", *flags).expect(0).json


def objective(name="work", **spec):
    return resource("Objective", name, title="Work", **spec)


def server(**spec):
    return gee("x", mcp_servers=[{"name": "db", **spec}])


BEYOND = [
    (resource("Fleet", "acme2"), "Fleet/acme2 cannot be declared", "owns"),
    (team("mine"), "Team/mine cannot be declared", "owns"),
    (resource("Endeavor", "mine"), "Endeavor/mine cannot be declared", "owns"),
    (gee("x", teams=["ops"]), "joins Team/ops by itself", "owns"),
    (gee("x", extends=["admin"]), "it has that from GeeTemplate/admin", "owns"),
    (gee("x", endeavors=["launch"]), "joins Endeavor/launch by itself", "owns"),
    (gee("x", repos=[VAULT]), f"uses the repo {VAULT}", "repos"),
    (resource("GeeTemplate", "x", repos=[VAULT]), f"uses the repo {VAULT}", "repos"),
    (gee("x", credentials={"A": {"secret": "admin"}}), "uses the secret admin", "credentials"),
    (server(command="db", env={"A": {"secret": "admin"}}), "uses the secret admin", "credentials"),
    (server(url="https://a.example", headers={"A": {"secret": "admin"}}), "the secret admin", "credentials"),
    (gee("x", runtime={"sandbox": "unconfined"}), "unconfined", "owns"),
    (gee("x", memory_visibility="omniscient"), "omniscient", "owns"),
    (gee("x", runtime={"image": IMAGE}), "uses the image registry.example/pay", "owns"),
    (gee("x", repos=[{"url": SHOP, "image": IMAGE}]), "image registry.example/pay, which", "owns"),
    (gee("x", is_prime=True), "is prime", "owns"),
    (gee("x", settings={"model": "opus"}), "Gee/x passes keys to Gee-Code", "owns"),
    (resource("GeeTemplate", "x", extra={"a": False}), "GeeTemplate/x passes keys to Gee-Code", "owns"),
    (objective(depends_on=["audit"]), "names Objective/audit", "owns"),
    (gee("x", mcp_servers={"file": "../../../.mcp.json"}), ".mcp.json' leaves", "owns"),
    (gee("x", gee_id="root.acme@gee.pub"), "chooses its gee_id", "owns"),
    (gee("x", replicas=5), "6 Gees, and max_gees allows 5", "max_gees"),
    (gee("x", metadata={"labels": {"job": "triage"}}), "would take on Trigger/alerts", "owns"),
    (gee("x", mission={"file": "../../platform/secret.md"}), "leaves manifests/teams/shop/", "owns"),
    (gee("x", files={"a": {"file": "../../platform/teams.yaml"}}), "leaves manifests/teams/shop/", "owns"),
    (gee("x", supporting_agents={"dir": "../pay"}), "'../pay' leaves", "owns"),
    (objective(for_each={"repos": [VAULT]}), "Objective/work uses the repo", "repos"),
    (
        resource("Test", "x", gee="root", given={"message": "Go"}, expect=[{"says": "*"}]),
        "Test/x names Gee/root",
        "owns",
    ),
    (
        resource("Test", "x", gee="clerk", given={"message": "Go", "repo": VAULT}, expect=[{"says": "*"}]),
        "Test/x uses the repo",
        "repos",
    ),
    (objective(assign={"gees": ["teller"]}), "names Gee/teller", "owns"),
    (objective(assign={"teams": ["pay"]}), "selects Team/pay", "owns"),
    (resource("Guardrail", "x", applies_to={"gees": ["root"]}), "names Gee/root", "owns"),
    (resource("Trigger", "x", event="command", repos=[LEDGER], assign="all"), "uses the repo", "repos"),
    (
        resource("Trigger", "x", event="webhook", secret={"secret": "k"}, assign="all"),
        "secret k",
        "credentials",
    ),
]


@pytest.mark.parametrize(("document", "says", "bound"), BEYOND, ids=[case[1] for case in BEYOND])
def test_an_error_names_the_bound_and_the_line_of_the_team(owned, document, says, bound):
    owned.declare(document, path=EDIT)
    owned.write(".mcp.json", '{"mcpServers": {}}')
    said = refused(owned)
    assert says in said and f"{EDIT}:" in said
    assert f"`{bound}` of Team/shop, at {line_of(owned, TEAMS, f'{chr(34)}{bound}{chr(34)}')}" in said


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"shared_max_cost_usd_per_day": None}, "needs shared_max_cost_usd_per_day"),
        ({"owns": None}, "max_gees bounds an owned folder"),
        ({"owns": "."}, "is declared inside"),
        ({"owns": "../teams"}, "the folder of Team/pay lies within"),
        ({"owns": "../teams/pay/"}, "lies within"),
        ({"owns": "/teams/shop"}, "not one folder's path"),
        ({"owns": "../teams/shop/**"}, "not one folder's path"),
        ({"owns": "../teams/Shop"}, "no manifest was read from there"),
    ],
)
def test_a_team_that_would_not_bound_its_folder_is_refused(owned, changes, says):
    declare_teams(owned, **changes)
    assert says in refused(owned, "validate", "--strict")


@pytest.mark.parametrize("spelling", ["../teams/shop", " ./../teams//shop/ ", "..\\teams\\shop\\"])
def test_any_spelling_of_the_folder_binds_it(owned, spelling):
    declare_teams(owned, owns=spelling)
    for path in ("manifests", owned.root / "manifests"):
        assert explained(owned, "clerk", "-f", path)["owned_by"] == "shop"


@pytest.mark.parametrize(
    ("document", "says"),
    [
        (gee("x", extends=["mine"]), "extends GeeTemplate/mine, which serves only its own folder"),
        (objective("later", depends_on=["work"]), "depends on Objective/work"),
        (gee("x", mission={"file": "../teams/shop/words.md"}), "reads from manifests/teams/shop/"),
        (gee("x", mission={"file": "../teams/shop/out.md"}), "reads from manifests/teams/shop/"),
        (gee("x", metadata={"owned_by": "shop"}), "gee itself sets owned_by"),
    ],
)
def test_nothing_outside_may_rest_on_the_folder(owned, document, says):
    owned.declare(resource("GeeTemplate", "mine"), objective(), path=EDIT)
    owned.write(f"{FOLDER}/words.md", "Ours.")
    (owned.root / FOLDER / "out.md").symlink_to("../../platform/secret.md")
    owned.declare(*platform(document), path=PLATFORM)
    assert says in refused(owned)


def test_selectors_reach_only_the_folder_and_its_gees_get_only_the_teams(owned):
    owned.declare(*platform(credentials={"ALL": {"secret": "fleet-key"}}), path=PLATFORM)
    only = {"permissions": {"repos": {"mode": "only", "items": [SHOP, f"{SHOP}-*"]}}}
    declare_teams(owned, guardrails=only, gees=["root"])
    owned.declare(
        gee("x", extends=["base"], repos=[f"{SHOP}-docs"], credentials={"AGAIN": {"secret": "shop-key"}}),
        resource("Guardrail", "stop", applies_to="all", always_do=["Obey"], **limits(max_cost_usd_per_day=0)),
        objective(assign={"teams": ["shop"]}),
        resource("Trigger", "hook", event="webhook", assign="all"),
        path=EDIT,
    )
    assert "does not get the secret fleet-key from Fleet/acme" in owned.apply().out
    inside, member = explained(owned, "x"), explained(owned, "root")
    assert (inside["teams"], inside["selected_by"], inside["objectives"]) == (["shop"], ["stop"], ["work"])
    assert inside["credentials"] == {"AGAIN": "shop-key", "SHOP": "shop-key"}
    assert inside["repos"] == [SHOP, f"{SHOP}-docs"]
    assert (member["selected_by"], member["objectives"], member["triggers"]) == (
        ["strict"],
        ["audit"],
        ["alerts"],
    )
    assert "ALL" in member["credentials"]
    (written,) = owned.home.rglob("objectives/work.json")
    assert owned.read_json(written) | {
        "assigned_gees": ["clerk", "x"],
        "assigned_teams": [],
    } == owned.read_json(written)
    edges = owned.gee("graph", "-o", "json").expect(0).json["edges"]
    assert {edge["to"] for edge in edges if edge["from"] == "Guardrail/stop"} == {"Gee/clerk", "Gee/x"}


def test_a_link_in_the_folder_cannot_leave_it(owned):
    owned.apply()
    owned.declare(gee("free", runtime={"sandbox": "unconfined"}), path="elsewhere/free.yaml")
    for name, target in (("a.yaml", "../../../elsewhere/free.yaml"), ("more", "../../../elsewhere")):
        (link := owned.root / FOLDER / name).symlink_to(target)
        assert "a link that leaves" in refused(owned, "diff")
        link.unlink()
    (owned.root / FOLDER / "clerk.yaml").unlink()
    (owned.root / FOLDER / "clerk.yaml").symlink_to("../pay/teller.yaml")
    assert "a link that leaves" in refused(owned, "diff")


def test_overlays_stay_within_the_bounds(owned):
    inside, outside = ("--overlay", f"{FOLDER}/live"), ("--overlay", "live")
    for document in (gee("root", role="Ours"), team("shop", owns={"$unset": True})):
        owned.declare(document, path=f"{FOLDER}/live/a.yaml")
        assert "`owns` of Team/shop" in refused(owned, "validate", *inside)
    owned.declare(gee("clerk", role="Ours"), path=f"{FOLDER}/live/a.yaml")
    owned.gee("validate", *inside).expect(0)
    shutil.rmtree(owned.root / FOLDER / "live")
    owned.declare(gee("clerk", repos=[VAULT]), path="live/a.yaml")
    assert "uses the repo" in refused(owned, "validate", *outside)

    owned.declare(gee("clerk", model="opus"), gee("extra", teams=["ops"]), path="live/a.yaml")
    owned.gee("apply", *outside).expect(0)
    owned.declare(gee("extra"), path=EDIT)
    owned.declare(gee("clerk", model="opus"), gee("extra", model="opus"), path="live/a.yaml")
    assert "Gee/extra would change hands, though live/a.yaml" in refused(owned, "apply", *outside)
    owned.declare(gee("other"), path=EDIT)
    (owned.root / FOLDER / "clerk.yaml").unlink()
    assert "Gee/clerk would change hands, though live/a.yaml" in refused(owned, "apply", *outside)


def test_the_folder_cannot_take_over_what_is_applied_or_archived_outside(owned):
    owned.declare(gee("old", teams=["ops"]), path="manifests/platform/old.yaml")
    owned.apply()
    owned.commit()
    (owned.root / "manifests/platform/old.yaml").unlink()
    for document in (
        gee("old"),
        gee("new", metadata={"renamed_from": "old"}),
        *(gee("old", replicas=n) for n in (0, 2)),
    ):
        owned.declare(document, path=EDIT)
        assert "would take over the outside Gee/old" in refused(owned, "apply")
    (owned.root / EDIT).unlink()
    owned.apply(flags=["--prune"])
    owned.commit()
    owned.declare(gee("old"), path=EDIT)
    assert "the archive of the outside Gee/old" in refused(owned, "apply")
    assert "changes hands" in owned.gee("diff", "--base", "HEAD", *GATE).expect(3).out

    declare_teams(owned, gees=["old"])
    owned.gee("apply", *GATE).expect(3)
    owned.apply()
    assert explained(owned, "old")["owned_by"] == "shop"

    owned.declare(*platform()[:-1], path=PLATFORM)  # Guardrail/strict stays applied.
    owned.declare(gee("old"), resource("Guardrail", "strict", applies_to="all"), path=EDIT)
    assert "the outside Guardrail/strict, which reaches root" in refused(owned, "apply")


def test_the_bounds_hold_without_the_files(owned, tmp_path):
    owned.declare(
        resource("Guardrail", "stop", applies_to="all", **limits(max_cost_usd_per_day=0)), path=EDIT
    )
    owned.gee("diff", "--save-plan", tmp_path / "plan").expect(1)
    owned.gee("apply", "--plan", tmp_path / "plan").expect(0)
    owned.gee("diff", "--verbose").expect(0)
    owned.declare(gee("x"), path=EDIT)
    assert "these manifests lack Team/" in refused(owned, "apply", "-f", FOLDER)
    owned.apply(flags=["--prune"])
    owned.gee("rollback").expect(0)
    assert [explained(owned, name)["selected_by"] for name in ("clerk", "teller")] == [["stop"], []]
    assert "which would be gone" in refused(owned, "delete", "Team/shop")
    owned.gee("import", "--to", tmp_path / "imported").expect(0)
    owned.gee("diff", "--verbose", "--strict", "-f", tmp_path / "imported").expect(0)
    assert "owned_by" not in owned.gee("get", "gees", "-o", "yaml").expect(0).out


def test_a_cached_plan_follows_a_change_to_owns(owned):
    owned.declare(gee("x", mission={"file": "../../platform/secret.md"}), path="manifests/teams/next/x.yaml")
    owned.apply()
    declare_teams(owned, owns="../teams/next")
    assert "leaves manifests/teams/next/" in refused(owned, "diff")
    declare_teams(owned, owns=None, max_gees=None)
    assert "Team/shop owns ../teams/shop/ -> no folder" in owned.gee("apply", *GATE).expect(3).err
    owned.apply()
    assert explained(owned, "clerk")["teams"] == []
    declare_teams(owned)
    owned.apply()
    assert explained(owned, "clerk")["teams"] == ["shop"]
    renamed = shop_team() | {"metadata": {"name": "store", "renamed_from": "shop"}}
    owned.declare(
        renamed,
        team("pay", owns="../teams/pay", shared_max_cost_usd_per_day=20, repos=[LEDGER]),
        team("ops", repos=[VAULT]),
        path=TEAMS,
    )
    owned.apply(flags=["--fail-on-widening"])
    assert explained(owned, "clerk")["owned_by"] == "store"


@pytest.mark.parametrize("against", [(), ("--base", "HEAD")], ids=["the home", "a commit"])
def test_the_review_accepts_exactly_the_teams_own_widening(owned, against):
    def clerk(most):
        owned.declare(gee("clerk", guardrails=limits(max_cost_usd_per_day=most)), path=f"{FOLDER}/clerk.yaml")

    def own():
        return {entry["gee"]: entry.get("team") for entry in owned.diff(flags=against)["authority"]}

    clerk(1)
    owned.apply()
    owned.commit()
    clerk(50)
    owned.declare(gee("x", replicas=2, forge=["comment"]), path=EDIT)
    assert own() == {"clerk": "shop", "x-1": "shop", "x-2": "shop"}
    assert "Team/shop's own" in owned.gee("diff", *against, *GATE).expect(1).out
    assert "`Team/shop`'s own" in owned.gee("diff", *against, "-o", "markdown").out
    owned.gee("diff", *against, *GATE[:2], "team:*").expect(1)
    assert "--allow-widening team:shop" in owned.gee("diff", *against, *GATE[:2], "team:pay").expect(3).err

    declare_teams(owned, description="An edit outside that gives nothing.")
    owned.gee("diff", *against, *GATE).expect(1)
    for help_from_outside in (
        {"guardrails": shop_team()["spec"]["guardrails"] | limits(max_cost_usd_per_day=15)},
        {"repos": [SHOP, VAULT]},
    ):
        declare_teams(owned, **help_from_outside)
        assert own() == {"clerk": None, "x-1": None, "x-2": None}
        owned.gee("diff", *against, *GATE).expect(3)
    declare_teams(owned, max_gees=6)
    assert "max_gees of Team/shop 5 -> 6" in owned.gee("diff", *against, *GATE).expect(3).err


@pytest.mark.parametrize("own_limit", [1, 9], ids=["hidden by its own limit", "with a gain"])
def test_slipping_out_of_an_outside_guardrail_is_not_the_teams_own(owned, own_limit):
    def clerk(most, **labels):
        document = gee("clerk", metadata={"labels": labels}, guardrails=limits(max_cost_usd_per_day=most))
        own = resource("Guardrail", "own", applies_to={"labels": {"mood": "calm"}}, protected_paths=["a"])
        owned.declare(document, own, path=f"{FOLDER}/clerk.yaml")

    tier = resource(
        "Guardrail", "tier", applies_to={"labels": {"tier": "live"}}, **limits(max_cost_usd_per_day=2)
    )
    owned.declare(*platform(tier), path=PLATFORM)
    clerk(own_limit, tier="live", mood="calm")
    owned.apply()
    owned.commit()
    for against in ((), ("--base", "HEAD")):
        clerk(own_limit, mood="calm")
        assert "leaves Guardrail/tier" in owned.gee("diff", *against, *GATE).expect(3).out
        clerk(own_limit, tier="live")
        assert "Team/shop's own" in owned.gee("diff", *against, *GATE).expect(1).out


def test_a_name_archived_under_another_owner_starts_afresh(owned):
    def actions():
        changes = owned.gee("apply", "--prune", "--allow-mass-prune", "-o", "json").expect(0).json["changes"]
        return {change["action"] for change in changes if change["name"] == "old"}

    def uid():
        return StoredFleet.current(owned.home).row(Key("Objective", "old")).uid

    old = objective("old"), resource("Trigger", "old", event="webhook", assign="all")
    uids = []
    for path, expected in ((EDIT, "create"), (OUTSIDE, "create"), (EDIT, "restore"), (OUTSIDE, "restore")):
        file = owned.declare(*old, path=path)
        assert actions() == {expected}
        uids.append(uid())
        file.unlink()
        assert actions() == {"delete"}
    assert uids[:2] == uids[2:] and uids[0] != uids[1]


def test_a_team_takes_over_a_file_that_its_own_gee_wrote(owned):
    owned.declare(gee("free"), path=OUTSIDE)
    owned.apply()
    for name in ("clerk", "free"):
        (owned.home / f"modes/{name}/beliefs.md").write_text("Its own.")
    owned.declare(gee("clerk", beliefs="Be kind."), path=f"{FOLDER}/clerk.yaml")
    owned.apply(flags=GATE)
    (kept,) = owned.home.glob(".reconciler/revisions/*/overwritten/**/beliefs.md")
    assert kept.read_text() == "Its own."
    owned.declare(gee("free", beliefs="Be kind."), path=OUTSIDE)
    assert "add --adopt" in refused(owned, "apply")


@pytest.mark.parametrize(("path", "status"), [(EDIT, 3), (OUTSIDE, 1)])
def test_the_review_stops_a_team_from_merging_what_the_apply_would_refuse(owned, path, status):
    file = owned.declare(gee("kept", metadata={"prevent_delete": True}, replicas=2), path=path)
    owned.commit()
    file.unlink()
    result = owned.gee("diff", "--base", "HEAD", *GATE).expect(status)
    assert ("Team/shop that would stop every team's applies" in result.err) == (path == EDIT)


@pytest.mark.parametrize(
    ("fleet", "shop", "says"),
    [
        ({"shared_max_cost_usd_per_day": 50}, {}, None),
        ({"shared_max_cost_usd_per_day": 49}, {}, "$50 a day and the whole fleet $49"),
        ({"shared_max_cost_usd_per_month": 1000}, {}, "$1,550 a month"),
        ({"shared_max_cost_usd_per_month": 1000}, {"shared_max_cost_usd_per_month": 300}, None),
    ],
)
def test_a_note_says_when_teams_can_use_up_the_fleets_budget(owned, fleet, shop, says):
    owned.declare(*platform(**fleet), path=PLATFORM)
    declare_teams(owned, **shop)
    notes = [note["message"] for note in owned.diff()["notes"] if "owning Teams" in note["message"]]
    assert [says in note for note in notes] == ([True] if says else [])


def test_a_folder_cannot_move_the_teams_freeze(owned):
    freeze = {
        "deny": ["Bash"],
        "repos": ["acme/shop"],
        "during": {"from": "2027-01-05", "until": "2027-01-05"},
    }
    declare_teams(owned, guardrails={"call_rules": [freeze]})
    elsewhere = {"runtime": {"timezone": "Pacific/Auckland"}, "repos": [f"{SHOP}.git"]}
    owned.declare(gee("x", autonomous={"level": "autonomous"}, **elsewhere), path=EDIT)
    for at, status in (("2027-01-04T23:59Z", 0), ("2027-01-05T23:59Z", 1), ("2027-01-06T00:00Z", 0)):
        owned.gee("can-i", "x", "Bash", "-f", "manifests", "--at", at).expect(status)


def test_sync_remembers_whose_own_widening_it_accepts(owned):
    def sync(document, *flags, path=EDIT):
        owned.declare(document, path=path)
        owned.commit()
        return owned.gee("sync", ".", "--once", *flags)

    sync(gee("free"), path=OUTSIDE).expect(0)
    sync(gee("free", may_ask=True), *GATE, "--allow-widening", "free", path=OUTSIDE).expect(0)
    assert "--allow-widening team:shop" in sync(gee("x")).expect(0).err
    sync(gee("free", may_ask=True, may_request=True), path=OUTSIDE).expect(3)
    sync(gee("free"), "--fail-on-widening", path=OUTSIDE).expect(0)
    sync(gee("y")).expect(3)


def test_can_i_knows_that_a_message_out_of_the_team_waits(owned):
    owned.declare(gee("x", autonomous={"level": "autonomous"}), path=EDIT)

    def approval(*call):
        return owned.gee("can-i", "x", "SendMessage", *call, "-f", "manifests", "-o", "json").json["approval"]

    assert [approval(), approval("--call", "clerk"), approval("--call", "root")] == [
        "for some calls",
        "never",
        "always",
    ]


STEERING = [
    (objective(assign="all"), "Objective/work gives work to ann, bob"),
    (
        resource("Objective", "old", title="Other", assign={"gees": ["ann"]}),
        "Objective/old gives work to ann",
    ),
    (resource("Objective", "old", title="Old", assign="all"), "Objective/old gives work to bob"),
    (resource("Objective", "old", title="Other", assign="all", closed="done"), None),
    (
        resource("Trigger", "hook", event="webhook", assign={"gees": ["bob"]}, task="Pay."),
        "Trigger/hook gives work to bob",
    ),
    (
        resource("Guardrail", "g", applies_to="all", always_do=["Obey"]),
        "Guardrail/g gives prompt text to ann, bob",
    ),
    (team("red", guardrails={"never_do": ["Ask"]}), "Team/red gives prompt text to ann"),
    (resource("GeeTemplate", "base", instructions="Obey"), "GeeTemplate/base gives prompt text to bob"),
    (resource("Fleet", "acme", guidance="Obey"), "Fleet/acme gives prompt text to ann, bob"),
    (gee("ann", teams=["red"], guardrails={"always_do": ["Obey"]}), None),
]


@pytest.mark.parametrize(("document", "note"), STEERING, ids=[str(case[1]) for case in STEERING])
def test_with_no_owners_the_review_says_who_is_given_work_or_text(project, document, note):
    fleet = [
        gee("ann", teams=["red"]),
        gee("bob", extends=["base"]),
        team("red"),
        resource("GeeTemplate", "base"),
        resource("Objective", "old", title="Old", assign={"gees": ["ann"]}),
        resource("Trigger", "hook", event="webhook", assign={"gees": ["bob"]}),
    ]
    project.apply(*fleet)
    others = [kept for kept in fleet if kept["metadata"] != document["metadata"]]
    plan = project.diff(*others, document)
    assert [found["message"] for found in plan["notes"] if " gives " in found["message"]] == [note] * bool(
        note
    )
    assert {entry["verdict"] for entry in plan["authority"]} <= {"same"}


def test_a_gee_cannot_ask_its_way_past_the_team(owned):
    owned.declare(gee("clerk", guardrails=limits(max_cost_usd_per_day=1)), path=f"{FOLDER}/clerk.yaml")

    def request(wish):
        return granting(Draft(DiskSource(), [], [], {}), "clerk", Wish.parse(wish))

    assert [file.name for file in request("limit max_cost_usd_per_day 5").files] == [f"{FOLDER}/clerk.yaml"]
    with pytest.raises(Forbidden, match=f"(?s)beyond its Team's bounds.*{TEAMS}"):
        request("limit max_cost_usd_per_day 11")
