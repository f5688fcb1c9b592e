"""The least privilege that a Gee's records support."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from itertools import count as count_up
from typing import Any

from reconciler.actor import Actor
from reconciler.authoring.proposals import Destination, Proposed, carry_out
from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.editing.draft import Draft
from reconciler.editing.gees import (
    ACTIONS,
    LIMIT_PATHS,
    add_guardrail,
    guardrail_keys,
    own_key,
    set_own_limit,
)
from reconciler.editing.splicing import tidied
from reconciler.layout.forms import put
from reconciler.markdown import code_span
from reconciler.operations.arguments import Since, period_in_words, start_of
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.impact.replay import impact, period_on_record
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import successor
from reconciler.resolve.guardrails import COST_LIMIT
from reconciler.resolve.lint import DONE_THROUGH_BASH
from reconciler.resolve.provenance import COST_PATHS, Path, SpecLocation, value_at
from reconciler.resources.hosts import host_among
from reconciler.resources.specs import Selection
from reconciler.runtime.replay.usage import Used, used_since
from reconciler.sandbox.network.routes import private_hosts
from reconciler.text import count, dollars, listing

FEWEST_ACTIVATIONS = 10
HEADROOM = 2
# A Gee whose days have been quiet still needs room for an ordinary one.
_FLOORS = {
    "max_actions_per_activation": 10,
    "max_seconds_per_activation": 300,
    "max_activations_per_hour": 3,
    "max_cost_usd_per_activation": 0.5,
    "max_cost_usd_per_day": 1,
}
# A Gee's first activation can come this late in a period that its records do cover.
_SLACK = timedelta(days=1)
_PERMISSIONS = ("guardrails", "permissions")


@host_operation
def tighten(home: Home, actor: Actor, gee: str | None, since: Since, destination: Destination) -> Proposed:
    return carry_out(
        home, destination, partial(_tightened, home, actor, gee, since, destination.how != "show")
    )


def _tightened(
    home: Home, actor: Actor, name: str | None, since: Since, writing: bool, draft: Draft
) -> Proposed:
    host = home.reader()
    applied, start = host.fleet(), start_of(since, host.clock.now())
    assert start
    fleet = draft.fleet
    # Replicas share a manifest, so the records of them all count.
    successors = ((uid, successor(fleet, applied.stored.gees[old])) for old, uid in applied.gee_uids.items())
    manifests = {uid: new.declared_as for uid, new in successors if new}
    wanted = sorted(set(manifests.values()))
    if name is not None:
        wanted = [fleet.gee(fleet.replicas[name][0] if fleet.replicas.get(name) else name).declared_as]
    with host.database.snapshot() as connection:
        uids = {uid: manifest for uid, manifest in manifests.items() if name is None or manifest in wanted}
        used = used_since(connection, start, fleet.settings.timezone, uids)
        period = period_on_record(connection, since, start)
    few = [one for one in wanted if used[one].finished < FEWEST_ACTIVATIONS]
    findings = [_too_few(few, used, period)] if few else []
    for manifest in sorted({*wanted} - {*few}):
        replicas, values = [fleet.gees[replica] for replica in fleet.replicas[manifest]], dict[Path, Any]()
        used[manifest].other_ports -= private_hosts(home.environ)
        findings += _narrow(values, replicas, used[manifest])
        _write(draft, replicas[0], values)
    edit = draft.finish([one for manifest in wanted for one in fleet.replicas[manifest]])
    if edit.files and (
        edit.plan.authority.widened() or impact(home, actor, start, edit.after, fleet).breaks_anything
    ):
        raise GeeError(
            "the tighter guardrails do not fit the records after all", "a Gee may have just run; try again"
        )
    changed = sorted({one.declared_as for one in edit.plan.authority.gees})
    if late := [gee for gee in changed if _first_started(used[gee]) - start > _SLACK]:
        first = min(_first_started(used[gee]) for gee in late)
        ran = f"{listing(late)} ran only {period_in_words(first, first)}"
        message = f"the evidence is shorter than was asked: {ran}"
        findings.append(Diagnostic(message, "work that comes less often may need more", severity="note"))
    introduction = (
        f"`gee tighten` kept what was used. Each limit is at least {HEADROOM} times the most that "
        "was used, and has a minimum. Replayed under it, nothing on record is denied or stopped. Rarer work "
        "than that may need more.\n\n" + "\n".join(_evidence(one, used[one]) for one in changed[:20])
    )
    shortfall = "there is too little evidence to tighten anything" if writing and few == wanted else ""
    return Proposed(
        edit, f"Tighten {listing(changed, 3)} to what was used", introduction, findings, shortfall
    )


def _first_started(used: Used) -> datetime:
    assert used.first_started
    return used.first_started


def _evidence(name: str, used: Used) -> str:
    calls, seconds = (math.ceil(used.peaks[f"max_{one}_per_activation"]) for one in ("actions", "seconds"))
    each, daily = (used.peaks[f"max_cost_usd_per_{one}"] for one in ("activation", "day"))
    period = period_in_words(used.first_started, _first_started(used))
    return (
        f"- {code_span(name)} finished {count(used.finished, 'activation')} {period}. It used at most "
        f"{count(calls, 'action')}, {count(seconds, 'second')} and `{dollars(each)}` in one, and "
        f"`{dollars(daily)}` in a day."
    )


def _too_few(names: list[str], used: dict[str, Used], period: str) -> Diagnostic:
    have = (
        f"has {count(used[names[0]].finished, 'finished activation')}"
        if len(names) == 1
        else "have too few finished activations"
    )
    message = f"{listing(names)} {have} {period}, and tightening needs {FEWEST_ACTIVATIONS}"
    return Diagnostic(
        message,
        "wait for more, or give a longer --since; one that failed or was stopped does not count",
        severity="warning",
    )


def _write(draft: Draft, gee: EffectiveGee, values: dict[Path, Any]) -> None:
    """A Gee's own value would replace its templates', so what it has left to them is bound by a Guardrail."""
    fleet, own, spec = draft.fleet, own_key(gee), dict[str, Any]()
    selector = Selection(gees=(gee.declared_as,))
    key = next(
        key
        for key in guardrail_keys(f"tightened {gee.declared_as}")
        if key not in fleet.resources or fleet.spec(key).applies_to == selector
    )
    for path, value in values.items():
        spellings = COST_PATHS if path[-1] == COST_LIMIT else (path,)
        is_own = any(SpecLocation(own, spelling).value(fleet) is not None for spelling in spellings)
        # No Guardrail can limit actions.
        if gee.templates and not is_own and path[-1] != ACTIONS:
            if key in fleet.resources:
                draft.set(key, path[1:], value)
            else:
                put(spec, path[1:], tidied(value))
        elif path[-1] in LIMIT_PATHS:
            set_own_limit(draft, gee, path[-1], value)
        else:
            draft.set(own, path, value)
    if spec:
        place = fleet.resources[own].places.locate(("spec",), key=True)
        add_guardrail(draft, key, {"applies_to": {"gees": [gee.declared_as]}, **spec}, place)


def _narrow(values: dict[Path, Any], replicas: list[EffectiveGee], used: Used) -> Iterator[Diagnostic]:
    """One replica can be in a stricter team than another, so what any of them may use is kept."""
    gee = replicas[0]
    _keep_only(values, replicas, "tools", _tools(replicas, used))
    if used.other_ports and any(replica.guardrails.permissions.hosts.mode == "all" for replica in replicas):
        reached = listing(sorted(map(str, used.other_ports)))
        yield Diagnostic(
            f"the hosts of {gee.declared_as} are left as they are: a list of them would shut out {reached}",
            "add that to GEE_PRIVATE_HOSTS, which opens ports other than 80 and 443",
            severity="note",
        )
    elif used.all_hosts_recorded and any(map(_has_hosts, replicas)):
        _keep_only(
            values,
            replicas,
            "hosts",
            {*used.hosts, *(host for one in replicas for host in _declared_hosts(one, used))},
        )
        if any(repo.setup for repo in gee.repos):
            remedy = "if it did not run in this period, add the hosts that it needs"
            yield Diagnostic(
                f"a repo of {gee.declared_as} has a `setup`, which runs only now and then",
                remedy,
                severity="note",
            )
    elif not used.all_hosts_recorded:
        remedy = "give a --since in which it always ran in a sandbox, behind the proxy"
        yield Diagnostic(
            f"the hosts of {gee.declared_as} are left as they are: not all were recorded",
            remedy,
            severity="note",
        )
    for limit, floor in _FLOORS.items():
        value = _round_up(max(HEADROOM * used.peaks[limit], floor))
        if value < max(value_at(one, LIMIT_PATHS[limit]) for one in replicas):
            values[LIMIT_PATHS[limit]] = value


def _has_hosts(gee: EffectiveGee) -> bool:
    """Whether a list of hosts says anything about it."""
    reaches_out = gee.runtime.sandbox != "sealed" or any(repo.setup for repo in gee.repos)
    return reaches_out or gee.guardrails.permissions.hosts.mode != "all"


def _tools(replicas: list[EffectiveGee], used: Used) -> set[str]:
    kept = {
        tool for tool in used.tools if any(one.guardrails.permissions.tools.allows(tool) for one in replicas)
    }
    if "Bash" in kept:  # To deny these would stop nothing.
        kept |= set(DONE_THROUGH_BASH)
    if replicas[0].may_request:
        kept.add("RequestAuthority")
    if replicas[0].may_ask:
        kept.add("AskUserQuestion")
    return kept or {"UpdateObjective"}


def _declared_hosts(gee: EffectiveGee, used: Used) -> Iterator[str]:
    """A server or a credential that is still declared keeps a way to its host."""
    yield from (one.host for one in gee.mcp_servers if one.host)
    for bound in (one.hosts or () for one in gee.credentials.values()):
        if not any(host_among(bound, host) for host in used.hosts):
            yield from (host for host in bound if "*" not in host)


def _keep_only(values: dict[Path, Any], replicas: list[EffectiveGee], group: str, names: set[str]) -> None:
    present = [getattr(one.guardrails.permissions, group) for one in replicas]
    kept = sorted(name for name in names if any(one.allows(name) for one in present))
    if any(one.open_ended or not set(one.items) <= set(kept) for one in present):
        values[*_PERMISSIONS, group] = {"mode": "only", "items": kept} if kept else {"mode": "none"}


def _round_up(least: float) -> float:
    """To a figure that a person would choose."""
    larger = (step * 10**power for power in count_up() for step in (10, 15, 20, 30, 50, 75))
    return next(figure for figure in chain((0.5, 1, 2, 3, 5), larger) if figure >= least)
