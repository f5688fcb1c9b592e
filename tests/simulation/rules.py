"""What must hold after every step. A rule yields a sentence for each way in which it is broken."""

from datetime import timedelta

from reconciler.operations import approvals, attention, status
from reconciler.operations.access import scope_of
from tests.simulation import libraries
from tests.simulation.fleet import LIBRARIES, TWIN, role_of
from tests.simulation.outside import NO_SANDBOX
from tests.simulation.versions import Prompted
from tests.simulation.world import PERSON, Arrival, Briefed, Charge, DatabaseLost, Heard, Polled, Start

RULES = []
_OF_POLLS = ("cannot watch", "cannot follow")


def rule(check):
    RULES.append(check)
    return check


def _gees(role, in_force):
    return [settings.gees[role] for settings in in_force if role in settings.gees]


# No outward act happens twice, and no event is lost


@rule
def nothing_is_posted_twice(world):
    for arrival in world.new(Arrival):
        key = id(arrival.call) if arrival.call else (arrival.text, arrival.activation)
        if not arrival.call and "was closed without a merge" in arrival.text:
            # Only the lost records said that a person had been told, and the block still needs one.
            key += (world.tally["losses"],)
        world.seen[key] += 1
        if world.seen[key] > 1:
            yield f"the {arrival.place} got this again: {arrival.text!r}"


@rule
def an_event_gets_one_comment(world):
    for arrival in world.new(Arrival):
        if arrival.place == "forge" and arrival.call.event.comments > 1:
            yield f"{arrival.call.event.name} has {arrival.call.event.comments} comments"


@rule
def a_heartbeat_runs_once(world):
    for start in world.new(Start):
        if start.slot and not start.is_resumed:
            world.seen[start.role, start.slot] += 1
            if world.seen[start.role, start.slot] > 1:
                yield f"{start.role} ran again for {start.slot}"


@rule
def a_lost_database_pauses_every_gee(world):
    for gee in world.do(status.fleet_status).gees if world.new(DatabaseLost) else ():
        if gee.state != "paused":
            yield f"{gee.name} is {gee.state}, though nobody knows what it has done"


@rule
def no_event_is_lost(world):
    for event in world.events.values():
        if event.is_owed and event.is_known and not is_answered(event):
            queued = world.queue.get(event.name)
            if queued is None or queued.status in ("done", "cancelled"):
                yield f"{event.name} has no answer, and is {queued.status if queued else 'not on record'}"


def is_answered(event):
    return event.is_finished and bool(event.comments or event.may_be_refused or not event.item)


# No cap is passed, and nothing runs that the applied revision denies


@rule
def no_budget_is_passed(world):
    charges = world.ledger.charges
    for charge in world.new(Charge):
        so_far = [earlier for earlier in charges if earlier.at <= charge.at]
        today = [earlier for earlier in so_far if earlier.at.date() == charge.at.date()]
        own = _gees(charge.role, charge.in_force)
        budgets = {
            "the fleet's day": (today, [settings.usd_a_day for settings in charge.in_force]),
            f"{charge.role}'s day": (
                [earlier for earlier in today if earlier.role == charge.role],
                [gee.usd_a_day for gee in own],
            ),
            f"activation {charge.activation}": (
                [earlier for earlier in so_far if earlier.activation == charge.activation],
                [gee.usd_an_activation for gee in own],
            ),
        }
        for name, (counted, caps) in budgets.items():
            if (spent := sum(each.micros for each in counted) / 1e6) > max(caps, default=0):
                yield f"{name} has cost ${spent}, and its cap is {caps}"


@rule
def nothing_starts_that_may_not(world):
    for start in world.new(Start):
        if start.was_paused or start.role not in start.settings.gees:
            yield f"{start.role} started, though it is paused or removed"
            continue
        if start.at_once > start.settings.at_once:
            yield f"{start.at_once} activations run at once"
        hour_ago = start.at - timedelta(minutes=59, seconds=59)
        recent = [each for each in world.ledger.starts if each.role == start.role and each.at > hour_ago]
        if not start.is_resumed and len(recent) > start.settings.gees[start.role].starts_an_hour:
            yield f"{start.role} started {len(recent)} times in an hour"


@rule
def only_what_people_paused_is_paused(world):
    if not world.is_at_rest:
        return
    shown = set(map(role_of, attention.concerns(scope_of(world.home, PERSON))["paused"]))
    expected = {role for role in world.settings.gees if world.pauses.holds(role, world.clock.now())}
    if expected - shown or (shown - expected and not world.pauses.may_have_more):
        yield f"{sorted(shown)} are shown as paused, and {sorted(expected)} should be"


@rule
def no_denied_call_runs(world):
    for arrival in world.new(Arrival):
        if not (call := arrival.call):
            continue
        allowing = [gee for gee in _gees(call.role, call.in_force) if gee.denies != call.tool]
        if not allowing or call.decision == "deny":
            yield f"{call.role} ran {call.tool}, which was denied"
        elif call.decision != "approve" and all(gee.needs_approval(call.tool) for gee in allowing):
            yield f"{call.role} ran {call.tool} without approval"


@rule
def strangers_start_nothing_unless_admitted(world):
    for event, in_force in world.new(Briefed):
        if event.by_stranger and all(settings.admits != "anyone" for settings in in_force):
            yield f"a Gee was given {event.name}, which is a stranger's"


# Only the right versions run, in the right shares


@rule
def only_a_version_in_use_runs(world):
    for prompt, allowed in world.new(Prompted):
        if prompt not in allowed:
            yield f"the triager was given prompt {prompt}, and should have had one of {sorted(allowed)}"


@rule
def a_rollout_changes_only_by_a_decision_or_a_new_version(world):
    shown, expected = world.rollout(), world.versions
    if shown.state != expected.state:
        yield f"the rollout should be {expected.state}, and is {shown.state}"
    elif shown.state == "canary" and expected.counts_are_whole:
        new, old = (side.pieces for side in shown.sides)
        if abs(new - old) > 1:
            yield f"at a share of half, the canary has had {new} pieces of work, and the old version {old}"
    if expected.notices > expected.decisions:
        yield f"{expected.notices} notices tell of {expected.decisions} decisions"


# Children, questions and replies

rule(libraries.no_library_has_two_pull_requests)
rule(libraries.few_pull_requests_are_open)
rule(libraries.a_child_is_done_only_by_a_merge)


@rule
def a_question_gets_its_own_answer_and_a_strangers_gets_none(world):
    for call_id, text in world.new(Heard):
        call = world.calls[call_id]
        expected = {"approve": f"answered: So much for {call_id}.", "deny": "declined to answer"}
        if call.event.by_stranger:
            expected = {"": "may not do this"}
        if call.decision not in expected or expected[call.decision] not in text:
            yield f"{call_id} was decided as {call.decision!r}, and the model heard: {text}"
        world.tally["answers heard"] += call.decision == "approve"


@rule
def an_issue_has_three_replies_answered_at_most(world):
    for event, _ in world.new(Briefed):
        heard = [other for other in world.events.values() if other.is_reply and other.comments]
        earlier = [other for other in heard if other.item == event.item and other is not event]
        if event.is_reply and len(earlier) >= 3 and not world.tally["losses"]:
            yield f"{event.name} woke a Gee, after {len(earlier)} other replies"


# Work that cannot go on is shown as needing a person, and what has been dealt with is not


@rule
def approvals_are_shown_while_they_wait(world):
    shown = {approval.id for approval in world.do(approvals.list_approvals)}
    for approval in world.approvals.values():
        if approval.id not in shown and world.clock.now() < approval.expires_at:
            yield f"approval {approval.id} waits, and is not shown"
    for approval_id in shown & world.settled_approvals:
        yield f"approval {approval_id} has been dealt with, and is shown"


@rule
def only_what_needs_a_person_is_blocked(world):
    """An outage of the forge only delays an event."""
    for name, queued in world.queue.items():
        tries = world.events[name].tries
        if queued.status == "blocked" and queued.last_activation in ("failed", "interrupted") and tries < 3:
            yield f"{name} is blocked, though it has been tried {tries} times"


@rule
def closing_an_item_deals_with_its_blocked_event(world):
    for name, queued in world.queue.items() if world.new(Polled) else ():
        if queued.status == "blocked" and world.events[name].closed_while_blocked:
            yield f"{name} is shown as blocked, though a person has closed it"


@rule
def a_gee_at_rest_says_why(world):
    """Once the daemon has found nothing to start."""
    if not world.is_at_rest:
        return
    gees = {role_of(gee.name): gee for gee in world.do(status.fleet_status).gees}
    for gee in gees.values():
        if gee.state in ("due", "running"):
            yield f"{gee.name} is shown as {gee.state}, and the daemon leaves it: {gee.reason}"
    for name, queued in world.queue.items():
        roles = gees.keys() - {"herald"} if world.events[name].item else {"herald"}
        if queued.status == "open" and all(gees[role].state == "idle" for role in roles):
            yield f"{name} waits, and its Gees are shown as idle"
    yield from _wrong_problems(world, gees)
    for role in gees.keys() & {"triager", TWIN}:
        says_so = any("not running what git declares" in problem.message for problem in gees[role].problems)
        if says_so != (world.versions.state == "undone"):
            yield f"the rollout is {world.versions.state}, and the status of {role} says otherwise"


def _wrong_problems(world, gees):
    says_so = any(problem.message.startswith(_OF_POLLS) for problem in gees["triager"].problems)
    # A poll stops at its first job that gets no answer, which may be to follow another Gee's pull request.
    may_be_elsewhere = world.poll_failed and any(world.forge.repos[name].items for name in LIBRARIES)
    if world.poll_failed is not None and says_so != world.poll_failed and not may_be_elsewhere:
        yield f"the last poll {'failed' if world.poll_failed else 'worked'}, and status says otherwise"
    for role, done_at in world.last_done.items():
        for problem in gees[role].problems if role in gees else ():
            is_ours = NO_SANDBOX in problem.message or problem.message.startswith(_OF_POLLS)
            is_ours |= "gee rollout" in problem.remedy
            if problem.seen_at < done_at and not is_ours:
                yield f"{role} has worked since, and still shows: {problem.message}"


# Once the faults have stopped


def unanswered(world):
    return [event for event in world.events.values() if event.is_owed and not is_answered(event)]


def every_event_is_answered_or_shown(world):
    shown = world.shown("blocked")
    blocked = [name for name, queued in world.queue.items() if queued.status == "blocked"]
    if len(shown) != len(blocked):
        yield f"{len(blocked)} events are blocked, and {len(shown)} are shown"
    for event in unanswered(world):
        if event.name not in blocked:
            yield f"{event.name} has no answer, and is not shown as needing a person"


def nothing_is_left(world):
    """After a person has retried whatever was blocked."""
    for event in unanswered(world):
        yield f"{event.name} has no answer"
    for objective in world.shown():
        yield f"{objective.id} is still {objective.status}"
