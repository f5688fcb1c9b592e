"""Random valid fleets, as lists of manifest documents, for property tests.

Names and values come from small pools, so that scopes overlap and two fleets have Gees in common.
"""

import json
from fnmatch import fnmatchcase

from hypothesis import strategies as st

from reconciler.diagnostics import raise_errors
from reconciler.manifest.load import load
from reconciler.manifest.sources import ManifestFile
from reconciler.resolve.fleet import ResolvedFleet
from tests.support.project import resource

GEES = ("ann", "bob", "cy")
TEAMS = ("red", "blue")
ENDEAVORS = ("launch", "audit")
TEMPLATES = ("base", "senior")
TOOLS = ("Bash", "Git", "Read", "Write")
COMPONENTS = ("one", "two")
REPOS = ("https://example.com/acme/site", "https://example.com/acme/api")
# One name under each wildcard of `with_wildcards`, and under no narrower item.
UNLISTED = ("Bx", "Bax", "Gx", "Gix", "ox", "onx", "tx", "twx", "x")
# From tightest to loosest.
RUNGS = {
    "level": ("none", "supervised", "semi-autonomous", "autonomous"),
    "pr_workflow": ("off", "draft", "full"),
    "sandbox": ("sealed", "networked", "unconfined"),
    "memory_visibility": ("self", "system", "omniscient"),
}


def listed(name, items):
    return any(fnmatchcase(name, item) for item in items)


def some(**fields):
    """A mapping with any of these fields."""
    return st.fixed_dictionaries({}, optional=fields)


def subsets(names):
    return st.lists(st.sampled_from(names), unique=True) if names else st.builds(list)


def with_wildcards(names):
    """Among them, some that cover each other."""
    return (*names, *(name[:length] + "*" for name in names[:2] for length in (1, 2)), "*")


def permissions(names):
    names = with_wildcards(names)
    return st.one_of(
        st.fixed_dictionaries({"mode": st.sampled_from(["exclude", "only"]), "items": subsets(names)}),
        st.fixed_dictionaries({"mode": st.sampled_from(["all", "none"])}),
    )


dollars = st.sampled_from([0, 0.5, 3, 10, 50])
counts = st.sampled_from([0, 1, 20, 5000])
rungs = {name: st.sampled_from(ladder) for name, ladder in RUNGS.items()}
labels = some(env=st.sampled_from(["prod", "dev"]), tier=st.just("gold"))
guardrails = some(
    never_do=subsets(("Guess", "Shout")),
    always_do=subsets(("Cite", "Test")),
    protected_paths=subsets((".github/**", "*.lock")),
    resource_limits=some(
        max_cost_usd_per_activation=dollars,
        max_cost_usd_per_day=dollars,
        max_api_calls_per_activation=counts,
        max_activations_per_hour=counts,
        max_seconds_per_activation=counts,
        skill_creation=some(max_per_day=counts, require_approval=st.booleans()),
    ),
    permissions=some(
        tools=permissions(TOOLS),
        skills=permissions(COMPONENTS),
        agents=permissions(COMPONENTS),
        mcp_servers=permissions(COMPONENTS),
    ),
    ceilings=some(**rungs),
)
_PROFILE = {
    "role": st.sampled_from(["Analyst", "Engineer"]),
    "mission": st.sampled_from(["Keep it running", "Find out\nand report"]),
    "model": st.sampled_from(["sonnet", "opus"]),
    "memory_visibility": rungs["memory_visibility"],
    "repos": subsets(REPOS),
    "guardrails": guardrails,
    "autonomous": some(
        level=rungs["level"],
        pr_workflow=rungs["pr_workflow"],
        max_cost_per_activation_usd=dollars,
        heartbeat_interval_seconds=st.just(600),
        heartbeat_cron=st.just("0 9 * * mon"),
    ),
    "runtime": some(sandbox=rungs["sandbox"]),
    "agents": some(available=subsets(COMPONENTS), disabled=subsets(COMPONENTS)),
    "skills": some(bundled=subsets(with_wildcards(COMPONENTS)), disabled=subsets(with_wildcards(COMPONENTS))),
    "mcp": some(enabled=subsets(COMPONENTS)),
}


def _credentials(secret):
    """Every team names the same secret, so no two disagree."""
    return some(TOKEN=st.builds(dict, secret=st.just(secret)), KEY=st.builds(dict, secret=st.just(secret)))


def selectors(gees, teams, endeavors):
    selection = some(gees=subsets(gees), teams=subsets(teams), endeavors=subsets(endeavors), labels=labels)
    return st.one_of(selection, st.just("all"))


def names_of(documents, kind):
    return [document["metadata"]["name"] for document in documents if document["kind"] == kind]


@st.composite
def fleets(draw):
    """At least one Gee, and any of the other kinds. It has no errors, but may have warnings."""
    gees = draw(st.lists(st.sampled_from(GEES), min_size=1, unique=True))
    teams, endeavors, templates = draw(subsets(TEAMS)), draw(subsets(ENDEAVORS)), draw(subsets(TEMPLATES))
    profile = _PROFILE | {
        "teams": subsets(teams),
        "endeavors": subsets(endeavors),
        "credentials": _credentials("own"),
    }
    group = {"gees": subsets(gees), "guardrails": guardrails, "shared_max_cost_usd_per_day": dollars}
    selector = selectors(gees, teams, endeavors)

    documents = []

    def add(kind, name, spec, metadata=None):
        documents.append(resource(kind, name, metadata, **draw(spec)))

    for position, name in enumerate(templates):
        add("GeeTemplate", name, some(extends=subsets(templates[:position]), **profile))
    for name in gees:
        spec = some(extends=subsets(templates), replicas=st.sampled_from([2, 1, 0]), **profile)
        add("Gee", name, spec, {"labels": draw(labels)})
    for name in teams:
        add("Team", name, some(repos=subsets(REPOS), credentials=_credentials("shared"), **group))
    for name in endeavors:
        add("Endeavor", name, some(teams=subsets(teams), **group))
    for name in draw(subsets(("policy", "law"))):
        add("Guardrail", name, st.builds(dict, guardrails, applies_to=selector))
    for name in draw(subsets(("ship", "tidy"))):
        optional = {"assign": selector, "closed": st.just("done")}
        add("Objective", name, st.fixed_dictionaries({"title": st.just(name)}, optional=optional))
    if draw(st.booleans()):
        add("Fleet", "acme", some(credentials=_credentials("fleet"), shared_max_cost_usd_per_day=dollars))
    return documents


class _InMemory:
    def __init__(self, documents):
        self.data = json.dumps(documents, indent=1).encode()

    def find(self, given):
        return [ManifestFile("fleet.yaml", "/fleet.yaml", "/")]

    def read(self, manifest):
        return self.data


def resolved(documents):
    """The ResolvedFleet of these documents, through the real reader but with no disk."""
    fleet = ResolvedFleet(load(source=_InMemory(documents)))
    raise_errors(fleet.problems)
    return fleet
