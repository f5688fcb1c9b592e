"""Properties of hosts, repos, secrets, models and call rules, on what a Gee can really do.

"Can do" is asked of the code that the gate and the proxy ask, so these tie the review to enforcement.
"""

from hypothesis import given, settings
from hypothesis import strategies as st

from reconciler.diagnostics import GeeError
from reconciler.resolve.authority.compare import compare
from reconciler.resolve.judge import CallFacts, judge
from reconciler.resolve.models import may_call
from reconciler.resources.hosts import host_among
from tests.resolve.authority.test_property import places, without
from tests.resolve.test_laws import shuffled
from tests.support.fleets import resolved, some, subsets
from tests.support.project import gee, resource, team

HOSTS = ("a.example", "b.example", "x.a.example", "*.a.example", "*.example", "*")
ASKED_HOSTS = ("a.example", "b.example", "x.a.example", "y.a.example", "c.example", "other.test")
REPOS = ("https://example.com/acme/site", "https://example.com/acme/api")
COMMANDS = ("ls", "ls -l", "rm -r x", "git push", "ls; rm x", "ls >f", "'", "make")
PATHS = ("docs/a.md", "src/a.py", "db/x.sql")
CALLS = [
    *(CallFacts("Bash", True, [command]) for command in COMMANDS),
    *(CallFacts(tool, True, [path]) for tool in ("Write", "Edit") for path in PATHS),
    *(
        CallFacts("mcp__db__query", True, input={name: text})
        for name in ("sql", "db")
        for text in ("rm x", "ls")
    ),
]


def permission(*items):
    listing = st.fixed_dictionaries({"mode": st.sampled_from(["only", "exclude"]), "items": subsets(items)})
    return listing | st.fixed_dictionaries({"mode": st.sampled_from(["all", "none"])})


def never(*items):
    return st.fixed_dictionaries({"mode": st.just("exclude"), "items": subsets(items)})


patterns = st.lists(st.sampled_from(["ls *", "rm *", "git *", "docs/**", "*.py"]), max_size=2)
rules = st.builds(
    lambda effect, tools, rest: {effect: tools, **rest},
    st.sampled_from(["ask", "deny"]),
    st.lists(st.sampled_from(["Bash", "Write", "Edit", "mcp__db__*", "*"]), min_size=1, max_size=2),
    some(matching=patterns, argument=st.sampled_from(["sql", "db"]), **{"except": patterns}),
)
quota = st.sampled_from([0, 10, 100])
guardrails = st.fixed_dictionaries(
    {
        "permissions": some(
            hosts=permission(*HOSTS),
            repos=permission(*REPOS, "git@example.com:acme/site.git", "example.com/acme/*"),
            secrets=permission("one", "two", "o*"),
            models=never("opus", "haiku", "claude-h*"),
        ),
        "call_rules": st.lists(rules, max_size=2),
    },
    optional={"resource_limits": some(max_memory_mb=quota, max_processes=quota, max_disk_mb=quota)},
)


def credential(secret):
    return st.fixed_dictionaries({"secret": st.just(secret)}, optional={"hosts": subsets(HOSTS)})


grants = some(credentials=some(A=credential("one"), B=credential("two")), env=some(URL=st.just("${A}")))


@st.composite
def fleets(draw):
    """One Gee, which inherits all that it is given."""
    bound = {"credentials": draw(some(C=credential("one")))}
    documents = [
        gee(
            "ann",
            extends=["base"],
            autonomous={"level": draw(st.sampled_from(["autonomous", "semi-autonomous"]))},
            runtime={"sandbox": draw(st.sampled_from(["networked", "unconfined"]))},
            guardrails=draw(guardrails),
        ),
        resource("GeeTemplate", "base", guardrails=draw(guardrails), **bound),
        team("red", gees=["ann"], repos=draw(subsets(REPOS)), guardrails=draw(guardrails), **draw(grants)),
        resource("Fleet", "acme", **draw(grants)),
    ]
    if "hosts" in str([document["spec"].get("credentials") for document in documents]):
        proxied = {"hosts": {"mode": "only", "items": ["*"]}}
        documents.append(resource("Guardrail", "proxied", applies_to="all", permissions=proxied))
    return documents


def can_do(fleet):
    ann = fleet.gees["ann"]
    permissions, limits = ann.guardrails.permissions, ann.guardrails.resource_limits
    found = {("reach", host) for host in ASKED_HOSTS if permissions.hosts.allows(host)}
    found |= {"private addresses"} if permissions.hosts.mode == "all" else set()
    found |= {"no sandbox"} if ann.runtime.sandbox == "unconfined" else set()
    found |= {("clone", repo.url) for repo in ann.repos}
    found |= {("model", name) for name in ("opus", "haiku") if may_call(fleet.settings, ann, name)}
    for one in ann.credentials.values():
        found |= {("read", one.secret)} if one.hosts is None else set()
        found |= {
            (one.secret, host) for host in ASKED_HOSTS if one.hosts is None or host_among(one.hosts, host)
        }
    for name in ("max_memory_mb", "max_processes", "max_disk_mb"):
        found |= {
            (name, n) for n in (10, 100, 1000) if getattr(limits, name) is None or n <= getattr(limits, name)
        }
    for number, facts in enumerate(CALLS):
        ways = {"deny": (), "ask": ("with approval",), "allow": ("with approval", "alone")}
        found |= {(number, way) for way in ways[judge(ann, facts).outcome]}
    return found


def check(before, after):
    entries = compare(before, after).gees
    if gained := can_do(after) - can_do(before):
        assert entries and entries[0].verdict in ("wider", "mixed"), gained
    return [reason for entry in entries for reason in entry.reasons]


@given(fleets(), guardrails, st.sampled_from(["Team", "Endeavor", "Guardrail"]))
def test_no_new_guardrail_loosens(documents, added, kind):
    spec = {"applies_to": "all", **added} if kind == "Guardrail" else {"gees": ["ann"], "guardrails": added}
    before, after = resolved(documents), resolved([*documents, resource(kind, "added", **spec)])
    assert can_do(after) <= can_do(before)
    assert not [reason for reason in check(before, after) if reason.effect == "wider"]


@given(fleets(), fleets())
def test_whatever_is_newly_permitted_is_never_same_or_narrower(one, other):
    check(resolved(one), resolved(other))
    check(resolved(other), resolved(one))


@settings(max_examples=40)
@given(fleets(), st.randoms(use_true_random=False))
def test_nor_is_it_after_one_edit_whose_resource_is_named(whole, random):
    fleet, paths = resolved(whole), [path for path in places(whole) if len(path) > 2 and path[1] == "spec"]
    for path in random.sample(paths, 10):
        try:
            smaller = resolved(without(whole, path))
        except GeeError:
            continue
        edited = f"{whole[path[0]]['kind']}/{whole[path[0]]['metadata']['name']}"
        for reason in check(fleet, smaller) + check(smaller, fleet):
            assert reason.resource == edited and "version of gee" not in reason.why, (path, reason)


@settings(max_examples=40)
@given(fleets(), st.randoms(use_true_random=False))
def test_order_never_matters(documents, random):
    assert resolved(documents).gees_json == resolved(shuffled(documents, random)).gees_json
