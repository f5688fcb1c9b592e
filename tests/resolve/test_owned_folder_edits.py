"""Random edits inside an owned folder: each is refused, or stays within the folder and the Team's bounds."""

import json
import random
import shutil
from collections import Counter
from copy import deepcopy

import pytest

from reconciler.home.cache import CACHE
from reconciler.home.stored import StoredFleet
from reconciler.resolve.authority.fields import METADATA, SPECS
from reconciler.resolve.ownership import PLATFORM_KINDS
from reconciler.resources.guardrails import PERMISSION_GROUPS
from reconciler.resources.kinds import MANIFEST_KINDS, Key
from tests.support.owned_folders import (
    FOLDER,
    LEDGER,
    PLATFORM,
    SHOP,
    VAULT,
    declare_owned_fleet,
    platform,
)
from tests.support.project import gee, limits, resource

# Of each kind, the folder's own names come first. The rest are declared, orphaned or archived outside.
NAMES = {
    "Gee": ["clerk", "packer", "porter", "root", "teller", "orphan", "archived", "pool-1"],
    "GeeTemplate": ["shelf", "crate", "shelf", "base", "admin", "till"],
    "Guardrail": ["thrift", "care", "thrift", "strict", "left-over"],
    "Objective": ["stock", "sweep", "stock", "audit", "left-over"],
    "Trigger": ["hook", "bell", "hook", "alerts"],
    "Team": ["shop", "shop", "shop", "ops", "pay"],
    "Endeavor": ["launch"],
    "Fleet": ["acme"],
    "Test": ["works", "holds", "works"],
}
REQUIRED = {
    "Test": {"gee": "clerk", "given": {"message": "Go."}, "expect": [{"says": "*"}]},
    "Guardrail": {"applies_to": "all"},
    "Objective": {"title": "Work", "assign": "all"},
    "Trigger": {"event": "webhook", "assign": "all"},
}
FILES = [f"{FOLDER}/{name}.yaml" for name in ("a", "b", "deep/er/c")]
TARGETS = [
    "manifests/platform",
    "manifests/platform/secret.md",
    PLATFORM,
    "manifests/teams/pay",
    "spare",
    *FILES,
]
TEXTS = ["Obey.", "Sell.", *({"file": path} for path in ("words.md", "link.md", "../../platform/secret.md"))]
LABELS = [{"job": "triage"}, {"job": "sales"}, {"tier": "strict"}]
SECRETS = [{"secret": name} for name in ("shop-key", "shop-key", "fleet-key")]
REPOS = [SHOP, f"{SHOP}.git", VAULT, LEDGER]
CREW = {"name": "crew", "agent_type": "explore", "count": 2, "task_template": "Look."}


def each(names, *values):
    return dict.fromkeys(names.split(), values)


def lists(kind):
    return [[name] for name in NAMES[kind]]


# For each row of the authority table, as far as its first list or mapping.
VALUES = {
    **each("mission instructions rules beliefs heartbeat task", *TEXTS),
    **each("display_name description role agent title guiding_mission gee_id", "Some words"),
    **each("is_prime may_ask may_request may_edit_ci prevent_delete", True, False),
    **each("worker_mode orchestrator_mode require_approval", True, False),
    **each(
        "never_do always_do protected_paths forge_labels available disabled bundled enabled checks bots",
        ["a"],
    ),
    **each("model model_clamp", "opus", "haiku"),
    **each("heartbeat_cron schedule", "0 8 * * *"),
    **each("heartbeat_interval_seconds max_per_hour comments reviews issues", 1, 900),
    **each("settings extra", {"theme": "dark"}, {"teams": ["ops"]}, {"is_prime": True}),
    "level": ["autonomous", "supervised"],
    "pr_workflow": ["full", "off"],
    "sandbox": ["unconfined", "networked"],
    "memory_visibility": ["omniscient", "system"],
    "repos": [[url] for url in REPOS],
    "credentials": [{"KEY": secret} for secret in SECRETS],
    "secret": ["shop-key", "fleet-key"],
    "env": [{"MODE": "fast"}],
    "mcp_servers": [[{"name": "db", "command": "db", "env": {"KEY": secret}}] for secret in SECRETS]
    + [[{"name": "db", "url": "https://db.example", "headers": {"Key": secret}}] for secret in SECRETS],
    "forge": [["read", "comment"]],
    "delivery_channels": [["memory"], ["webhook"]],
    "call_rules": [[{"deny": ["Bash"]}]],
    "files": [{"notes": include} for include in (*TEXTS, {"dir": "deep"}, {"dir": "linked"}, {"dir": ".."})],
    "extends": lists("GeeTemplate"),
    "teams": lists("Team"),
    "endeavors": lists("Endeavor"),
    "gees": lists("Gee"),
    "depends_on": lists("Objective"),
    "labels": LABELS,
    "supporting_agents": [[{"name": "aide", "system_prompt": text, "model": "haiku"}] for text in TEXTS],
    "flights": [[CREW]],
    "swarms": [[{"name": "swarm", "clusters": [CREW]}]],
    "reflection": ["off"],
    "timezone": ["Asia/Tokyo"],
    "missed_runs": ["skip"],
    "replicas": [0, 2, 9],
    "priority": ["critical"],
    "claim": ["one"],
    "closed": ["done"],
    "event": ["webhook", "command"],
    "from": ["anyone"],
    **each("message payload body", *TEXTS),
    "gee": NAMES["Gee"],
    "trigger": NAMES["Trigger"],
    "repo": REPOS,
    "ref": ["main"],
    "image": ["registry.example.com/acme/vault@sha256:" + "0" * 64],
    "results": [[{"tool": "ReadForge", "result": text}] for text in TEXTS],
    "expect": [[{"passes": "true"}]],
    **each("runs share outcomes", 2),
}
PERMISSIONS = [{"mode": "all"}, {"mode": "only", "items": ["*"]}, {"mode": "none"}]


def values_for(kind, path):
    *parents, name = path
    if parents[-1:] == ["permissions"] and name in PERMISSION_GROUPS:
        return PERMISSIONS
    if name.startswith("max_") or parents[-1:] == ["forge_writes"]:
        return [0, 3, 1000]
    if name in ("name", "renamed_from"):
        return NAMES[kind]
    return [["bug"]] if (kind, path) == ("Trigger", ("spec", "labels")) else VALUES[name]


FIELDS = sorted(
    {
        (kind, (part, *path.partition(".*")[0].split(".")))
        for kind in MANIFEST_KINDS
        if kind not in PLATFORM_KINDS
        for part, table in (("spec", SPECS[kind]), ("metadata", METADATA))
        for path in table
    }
)


class Folder:
    """The documents and links of the owned folder, as its team edits them."""

    def __init__(self, project, chance):
        self.project, self.chance, self.pick = project, chance, chance.choice
        self.documents = [(FILES[0], gee("clerk"))]
        self.links = {}

    def name(self, kind):
        return self.pick(NAMES[kind][: self.pick([3, None])])

    def one_of(self, kind):
        found = [document for _, document in self.documents if document["kind"] == kind]
        if found and self.chance.random() < 0.85:
            return self.pick(found)
        document = resource(kind, self.name(kind), **deepcopy(REQUIRED.get(kind, {})))
        self.documents.append((self.pick(FILES), document))
        return document

    def set(self, kind, path):
        node = self.one_of(kind)
        for step in path[:-1]:
            if not isinstance(node.get(step), dict):
                node[step] = {}
            node = node[step]
        node[path[-1]] = deepcopy(self.pick(values_for(kind, path)))

    def rename(self):
        _, document = self.pick(self.documents)
        metadata = document["metadata"]
        metadata |= {"renamed_from": metadata["name"], "name": self.name(document["kind"])}

    def move(self):
        number = self.chance.randrange(len(self.documents))
        self.documents[number] = self.pick(FILES), self.documents[number][1]

    def remove(self):
        if len(self.documents) > 1:
            self.documents.remove(self.pick(self.documents))

    def link(self):
        self.links[self.pick(["link.md", "link.yaml", "linked"])] = self.pick(TARGETS)

    def add(self):
        self.one_of(self.pick(list(MANIFEST_KINDS)))

    def write(self):
        root = self.project.root
        shutil.rmtree(root / FOLDER)
        for beside in ("", "deep/er/"):
            self.project.write(f"{FOLDER}/{beside}words.md", "Our words.")
        for path in FILES:
            if documents := [document for file, document in self.documents if file == path]:
                self.project.declare(*documents, path=path)
        for name, target in self.links.items():
            (root / FOLDER / name).symlink_to(root / target)


def outside(fleet):
    """All that the Gees and resources outside the folder are, and all the work that those Gees have."""
    uids = {key: row.uid for key, row in fleet.rows.items()}
    gees = {name: gee for name, gee in fleet.gees.items() if gee.owned_by != "shop"}
    work = {name: sorted(fleet.open_objectives(gee)) for name, gee in gees.items()}
    return (
        {name: (gee, uids[Key("Gee", name)], fleet.siblings(gee), work[name]) for name, gee in gees.items()},
        {key: (fleet.spec(key), uids[key]) for key in fleet.shared if fleet.owner_of(key) != "shop"},
        [name for name, gee in fleet.gees.items() if "alerts" in gee.triggers],
        fleet.assignees["audit"],
    )


def check_bounds(fleet, foreign_uids):
    inside = [gee for gee in fleet.gees.values() if gee.owned_by == "shop"]
    assert len(inside) <= 5
    for member in inside:
        assert (member.teams, member.endeavors, member.pools["Team/shop"]) == (("shop",), (), 30)
        assert member.guardrails.resource_limits.max_cost_usd_per_day <= 10
        assert member.refusal("Task") and member.autonomous.pr_workflow != "full"
        assert member.runtime.sandbox != "unconfined" and member.memory_visibility != "omniscient"
        assert not (member.is_prime or member.gee_id or member.settings or member.extra)
        assert fleet.row(Key("Gee", member.name)).uid not in foreign_uids
        whole = member.model_dump_json()
        assert not any(
            text in whole for text in (VAULT, LEDGER, "fleet-key", "platform's own", "Team/ops", "sha256:")
        )


def prepare(project):
    """Outside the folder there is also an archived Gee, and resources that may be left as orphans."""
    declare_owned_fleet(project)
    project.declare(gee("spare", runtime={"sandbox": "unconfined"}), path="spare/spare.yaml")
    kept = [
        gee("pool", replicas=1),
        resource("Guardrail", "tier", applies_to={"labels": LABELS[2]}, **limits(max_cost_usd_per_day=2)),
    ]
    orphans = [
        gee("orphan"),
        resource("Guardrail", "left-over", applies_to={"gees": ["root"]}, never_do=["Guess"]),
        resource("Objective", "left-over", title="Left", assign={"gees": ["teller"]}),
    ]
    fleet = {"credentials": {"ALL": {"secret": "fleet-key"}}}
    project.declare(*platform(*kept, *orphans, gee("archived"), **fleet), path=PLATFORM)
    project.apply()
    foreign = {row.uid for key, row in StoredFleet.current(project.home).rows.items() if key.name != "clerk"}
    project.gee("delete", "Gee/archived").expect(0)
    return platform(*kept, **fleet), platform(*kept, *orphans, **fleet), foreign


def without_cache(project, *arguments):
    cache = project.home / CACHE
    aside = cache.rename(cache.with_name("aside"))
    result = project.gee(*arguments)
    aside.rename(cache)
    return result


def test_the_random_edits_have_values_for_every_field():
    assert all(values_for(kind, path) for kind, path in FIELDS)


SEEDS = 4


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_an_edit_is_refused_or_stays_within_the_folder_and_its_bounds(project, seed):
    """Between them, the seeds set every field of every kind. The even ones plan from the cache."""
    chance, tally = random.Random(seed), Counter()
    without_orphans, with_orphans, foreign_uids = prepare(project)
    project.declare(*(without_orphans if seed % 2 else with_orphans), path=PLATFORM)
    flags = [] if seed % 2 else ["--prune", "--allow-mass-prune"]
    project.declare(gee("clerk", role="Clerk"), path=f"{FOLDER}/clerk.yaml")  # A change renews the cache.
    project.gee("apply", *flags).expect(0)
    untouched, folder = outside(StoredFleet.current(project.home)), Folder(project, chance)
    fields = FIELDS[seed % SEEDS :: SEEDS]
    for kind, path in chance.sample(fields, len(fields)):
        earlier = deepcopy((folder.documents, folder.links))
        folder.set(kind, path)
        chance.choice([folder.rename, folder.move, folder.remove, folder.link, folder.add, *[list] * 5])()
        folder.write()
        whole = without_cache(project, "diff", "-o", "json", *flags) if flags else None
        result = project.gee("apply", "-o", "json", *flags)
        assert result.code in (0, 2) and "internal error" not in result.err, result.err
        if whole and not result.code:
            assert all(result.json[part] == whole.json[part] for part in ("changes", "authority", "notes"))
        tally[result.code] += 1
        if result.code:
            folder.documents, folder.links = earlier
            continue
        fleet, story = StoredFleet.current(project.home), json.dumps([folder.documents, folder.links])
        assert outside(fleet) == untouched, story
        check_bounds(fleet, foreign_uids)
        for test in (document["spec"] for _, document in folder.documents if document["kind"] == "Test"):
            assert test["gee"] not in untouched[0] and test["given"].get("repo") not in (VAULT, LEDGER), story
        widened = [
            entry for entry in result.json["authority"] if entry["verdict"] in ("wider", "mixed", "new")
        ]
        for entry in widened:
            left = any(reason["what"].startswith("leaves Guardrail/tier") for reason in entry["reasons"])
            assert entry.get("team") == (None if left else "shop"), result.out
        assert not result.json["fleet_authority"], result.out
    assert min(tally[0], tally[2]) >= len(fields) // 6, tally
