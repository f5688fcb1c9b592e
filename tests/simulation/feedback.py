"""What people have made of the Gees' work, and so the outcomes that `gee` must come to."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select

from reconciler.forge.records import Item
from reconciler.operations.outcomes import list_outcomes
from reconciler.runtime.state.outcomes import outcomes
from tests.simulation.fleet import LIBRARIES, role_of

WORST_FIRST = ("rejected", "accepted", "ignored", None)
COUNTS = ("accepted", "rejected", "pending", "ignored")


@dataclass(eq=False)
class Work:
    """A comment or a label that reached the forge."""

    event: str
    item: Item
    at: datetime
    outcome: str
    """What it comes to if nobody does any more about it."""
    url: str = ""
    """A comment's."""
    is_removed: bool = False


@dataclass
class Feedback:
    work: list[Work] = field(default_factory=list)
    denied: set[str] = field(default_factory=set)
    """The ids of activations."""
    ratings: list[tuple[str, str]] = field(default_factory=list)
    """Each with an activation's id, oldest first."""

    def copy(self):
        return Feedback(list(self.work), set(self.denied), list(self.ratings))


def figures(world, by="gee"):
    """As `gee outcomes` gives them, with a Gee's role for its name, and the cost in millionths."""
    found = defaultdict(Counter)
    for row in world.do(list_outcomes, by=by).rows:
        own = {name: getattr(row, name) for name in COUNTS} | {"cost": round(row.cost_usd * 1e6)}
        found[role_of(row.name)].update(own)
    return {name: +counts for name, counts in found.items()}


def recorded(world):
    with world.host.database.read() as connection:
        return dict(connection.execute(select(outcomes.c.activation_id, outcomes.c.outcome)).all())


def outcomes_are_what_people_said(world):
    """Once every act has been followed to its end.

    `gee` may know of all that ever happened, and must know of what is in the ledger. After a kill, either
    of two tries at an event may have the act.
    """
    found, ever, known = recorded(world), world.feedback, world.ledger.feedback
    events = {call.activation: call.event.name for call in world.calls.values() if call.event}
    rated = {activation for activation, _ in ever.ratings}
    proposers = {call.activation for call in world.calls.values() if call.tool == "OpenPullRequest"}
    for activation, outcome in found.items():
        if activation in proposers or (proposers and world.tally["losses"] and activation not in events):
            continue  # A library's pull request decides its outcome.
        possible = {None, *(work.outcome for work in ever.work if work.event == events.get(activation))}
        if activation in ever.denied:
            possible = {"rejected"} if activation in known.denied else {"rejected", *possible}
        ratings = {rating for rated_one, rating in ever.ratings if rated_one == activation}
        if latest := dict(known.ratings).get(activation):
            possible = ratings if world.tally["losses"] else {latest}
        if outcome not in possible | (set() if latest else ratings):
            yield f"activation {activation} is {outcome}, and people's answers allow {possible}"
    for activation in {*known.denied, *dict(known.ratings)} - found.keys():
        yield f"activation {activation} was rated or denied a call, and has no outcome"
    for name in {work.event for work in ever.work}:
        tries = {activation for activation, event in events.items() if event == name}
        counted = [found[activation] for activation in tries - rated - ever.denied if found.get(activation)]
        if len(counted) > sum(work.event == name for work in ever.work):
            yield f"the work for {name} is counted twice: {counted}"
        owed = [work.outcome for work in known.work if work.event == name]
        if not tries & (rated | ever.denied) and _rank(counted) > _rank(owed):
            yield f"the work for {name} is {owed}, and is counted as {counted}"


def _rank(several):
    return min(map(WORST_FIRST.index, [*several, None]))


def the_report_adds_up(world):
    totals = {by: sum(figures(world, by).values(), Counter()) for by in ("gee", "version", "model", "repo")}
    rows = Counter(filter(None, recorded(world).values()))
    for by, total in totals.items():
        if total != rows + Counter(cost=totals["gee"]["cost"]):
            yield f"by {by}, the report has {total}, and the activations have {rows}"
    if len(repos := figures(world, "repo").keys() - {"(none)", *LIBRARIES}) > 1:
        yield f"one repository is reported as {sorted(repos)}"
    billed = sum(charge.micros for charge in world.ledger.charges)
    if totals["gee"]["cost"] < billed:
        yield f"the model billed {billed}, and the report has {totals['gee']['cost']}"
