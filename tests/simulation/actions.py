"""What can happen to a fleet. An action with nothing to act on does nothing, so any list of steps runs."""

from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from reconciler import api
from reconciler.diagnostics import NotFound
from reconciler.operations import (
    approvals,
    backups,
    decisions,
    objectives,
    outcomes,
    pauses,
    rollouts,
    runs,
    triggers,
)
from reconciler.runtime.state import retention
from tests.simulation import feedback, libraries
from tests.simulation.daemon import Fuse
from tests.simulation.fleet import LABEL_NAME, LIBRARIES, ROLES, TEAM, TWIN, GeeSettings
from tests.simulation.pauses import FLEET
from tests.simulation.world import DatabaseLost, Ledger
from tests.support.memory_forge import OWNER

COMMENT, LABEL, NOTIFY = "Comment", "Label", "SendNotification"
_PLANS = ((COMMENT,), (COMMENT,), (NOTIFY, COMMENT), (COMMENT, COMMENT))
_OPENING_PLANS = (*_PLANS, (LABEL, COMMENT), (LABEL, COMMENT))
_PEOPLE = (OWNER, OWNER, "stranger")
_ANY = range(4)
"""Which of several things to act on."""


class Action(NamedTuple):
    do: Callable
    weight: float
    choices: dict
    can_interrupt: bool


class Step(NamedTuple):
    action: str
    arguments: dict

    def __repr__(self):
        arguments = "".join(f", {name}={value!r}" for name, value in self.arguments.items())
        return f"step({self.action!r}{arguments})"

    def take(self, world):
        ACTIONS[self.action].do(world, **self.arguments)


ACTIONS = {}


def action(weight, can_interrupt=False, **choices):
    """Each argument is drawn from its sequence, or by its function of a `Random`.

    One that `can_interrupt` also happens in the middle of activations.
    """

    def register(do):
        ACTIONS[do.__name__] = Action(do, weight, choices, can_interrupt)
        return do

    return register


def step(name, /, **arguments):
    return Step(name, arguments)


def draw(chance, weights):
    (name,) = chance.choices(list(weights), list(weights.values()))
    choices = ACTIONS[name].choices.items()
    return Step(
        name, {key: among(chance) if callable(among) else chance.choice(among) for key, among in choices}
    )


def _pick(things, which):
    return things[which % len(things)] if things else None


# The daemon, and time


@action(22)
def work(world):
    world.daemon.work()


@action(1.5, can_interrupt=True)
def second_daemon(world):
    world.daemon.let_second_look()


@action(10)
def poll(world):
    world.daemon.poll()


@action(6)
def send_notices(world):
    world.daemon.send_notices()


@action(12, minutes=(1, 1, 1, 2, 2, 5, 5, 10, 20, 61))
def wait(world, minutes):
    world.clock.sleep(minutes * 60)


@action(0.3, days=(1, 1, 4))
def wait_long(world, days):
    world.clock.sleep(days * 24 * 3600)


# Events


@action(3, by=_PEOPLE, plan=_OPENING_PLANS)
def open_issue(world, by, plan):
    event = world.add_event(plan, by_stranger=by != OWNER)
    event.item = world.repo.open_issue(by, body=event.name)


@action(0.7, by=_PEOPLE, plan=_OPENING_PLANS)
def open_pull(world, by, plan):
    event = world.add_event(plan, by_stranger=by != OWNER)
    event.item = world.repo.open_pull(by, body=event.name, branch=event.name)


@action(0.7, by=_PEOPLE, plan=_PLANS, which=_ANY)
def give_command(world, by, plan, which):
    if item := _pick(_open_items(world), which):
        event = world.add_event(plan, item=item, by_stranger=by != OWNER)
        event.is_command = True
        world.repo.comment(item, f"/gee {world.settings.trigger} {event.name}", by)


@action(0.8, by=_PEOPLE)
def open_unclear_issue(world, by):
    open_issue(world, by, ("AskUserQuestion", COMMENT))


@action(1.5, which=(0, 0, 0, 1))
def reply(world, which):
    """Its author answers a Gee's comment on an issue, as a bot would each time."""
    issues = [item for item in _open_items(world) if not item.is_pull and world.repo.comments[item]]
    if item := _pick([item for item in issues if world.repo.comments[item][-1].author == "bot"], which):
        author, asked = world.repo.find(item).author, world.repo.comments[item][-1].body
        earlier = sum(event.is_reply and event.item == item for event in world.events.values())
        event = world.add_event((COMMENT,), item=item, by_stranger=author != OWNER, is_reply=True)
        signed = any(f"`{world.settings.name_of(role)}`" in asked for role in world.settings.gees)
        event.is_owed &= earlier < 3 and signed
        world.repo.comment(item, event.name, author)


@action(0.4, can_interrupt=True, which=_ANY)
def close_item(world, which):
    if item := _pick(_open_items(world), which):
        world.repo.close(item)
        blocked = {name for name, queued in world.queue_now().items() if queued.status == "blocked"}
        for event in world.events.values():
            if event.item == item:
                event.is_owed = False
                event.closed_while_blocked = event.name in blocked and not event.is_command


def _open_items(world):
    return [item for item, issue in reversed(world.repo.items.items()) if issue.is_open]


@action(0.8, times=(1, 1, 2))
def call_hook(world, times):
    event = world.add_event((NOTIFY,), is_known=True)
    for _ in range(times):
        world.do(triggers.fire, "alerts", event.name, event.name)


# What people make of the work


def _recent_work(world):
    """That which is still followed for certain, newest first."""
    since = world.clock.now() - timedelta(days=6)
    return [work for work in reversed(world.feedback.work) if work.at > since]


@action(2, thumb=("+1", "+1", "-1"), by=(*_PEOPLE, "bot"), which=_ANY)
def react(world, thumb, by, which):
    if work := _pick([work for work in _recent_work(world) if work.url], which):
        world.repo.react(work.item, work.url, thumb, by)
        if by == OWNER and work.outcome != "rejected":
            work.outcome = "accepted" if thumb == "+1" else "rejected"


@action(1, by=_PEOPLE, which=_ANY)
def remove_label(world, by, which):
    labels = [work for work in _recent_work(world) if not work.url and not work.is_removed]
    work = _pick([work for work in labels if world.events[work.event].is_finished], which)
    if work and (issue := world.repo.find(work.item)).is_open:
        world.repo.unlabel(work.item, LABEL_NAME, by)
        comments = world.repo.comments[work.item]
        replied = any(comment.author == issue.author and comment.created_at > work.at for comment in comments)
        work.is_removed, work.outcome = True, "rejected" if by == OWNER and not replied else "ignored"


@action(0.6, can_interrupt=True, rating=("good", "bad"), which=_ANY)
def rate(world, rating, which):
    on_record = feedback.recorded(world)
    callers = dict.fromkeys(call.activation for call in reversed(world.calls.values()))
    if activation := _pick([caller for caller in callers if caller in on_record], which):
        _rate(world, activation, rating)


def _rate(world, activation, rating):
    outcome = world.do(outcomes.rate, activation, rating).outcome
    for kept in (world.feedback, world.ledger.feedback):
        kept.ratings.append((activation, outcome))


@contextmanager
def _same_outcomes(world):
    before = feedback.figures(world)
    yield
    assert feedback.figures(world) == before, "the outcomes or their cost have changed"


@action(0.3, can_interrupt=True)
def drop_old_records(world):
    with _same_outcomes(world):
        retention.drop_before(world.host.database, world.clock.now() - timedelta(days=1))


# One Objective in several repositories


@action(0.45, can_interrupt=True, kept=(LIBRARIES, LIBRARIES, LIBRARIES[1:], LIBRARIES[:2], ()))
def choose_libraries(world, kept):
    world.apply(replace(world.settings, libraries=kept))


@action(1.5, can_interrupt=True, merges=(True, True, False), which=_ANY)
def review_library(world, merges, which):
    if found := _pick(libraries.open_pulls(world), which):
        repo, item = found
        repo.merge(item) if merges else repo.close(item)


# What an operator does


@action(5, verdict=("approve", "approve", "approve", "deny"), which=_ANY)
def decide(world, verdict, which):
    if approval := _pick(world.do(approvals.list_approvals), which):
        if approval.is_question and verdict == "approve":
            world.do(
                decisions.answer, approval.id, approval.preview.replace("What of", "So much for")[:-1] + "."
            )
        else:
            world.do(decisions.approve if verdict == "approve" else decisions.deny, approval.id)
        world.decided(approval, verdict)


@action(1.5, which=_ANY)
def retry_blocked(world, which):
    if objective := _pick(world.shown("blocked"), which):
        world.do(objectives.update, objective.id, status="open")
        for event in world.events.values():
            event.closed_while_blocked = False


def _chosen(world, role):
    """As arguments of `pause` and `resume`. None stands for the fleet."""
    if role in (None, TEAM):
        return {"team": TEAM} if role else {"everyone": True}
    return {"gee": world.settings.name_of(role)} if role in world.settings.gees else None


@action(0.5, can_interrupt=True, role=(*ROLES, TEAM, None), minutes=(None, None, 3, 30))
def pause(world, role, minutes=None):
    if chosen := _chosen(world, role):
        until = minutes and world.clock.now() + timedelta(minutes=minutes)
        world.do(pauses.pause, **chosen, until=until)
        world.pauses.pause(role or FLEET, until)


@action(2.5, role=(*ROLES, TEAM, None, None))
def resume(world, role):
    if chosen := _chosen(world, role):
        world.do(pauses.resume, **chosen)
        world.pauses.resume(role or FLEET)


@action(0.3, can_interrupt=True, role=ROLES)
def cancel(world, role):
    if role in world.settings.gees:
        world.do(runs.cancel, world.settings.name_of(role))
        world.drop_approvals(role)


# Applies

_GEE_CHANGES = {
    "level": ("autonomous", "semi-autonomous"),
    "denies": ("", COMMENT, NOTIFY),
    "asks": ("", COMMENT, NOTIFY),
    "usd_a_day": (0.45, 1, 20),
    "usd_an_activation": (0.15, 0.25, 5),
    "starts_an_hour": (1, 2, 30),
}
_FLEET_CHANGES = {"admits": ("anyone", "collaborators"), "usd_a_day": (1, 2, 200), "at_once": (1, 3)}


def _one_of(changes):
    def draw_change(chance):
        name = chance.choice(list(changes))
        return {name: chance.choice(changes[name])}

    return draw_change


@action(0.7, can_interrupt=True, role=ROLES, change=_one_of(_GEE_CHANGES))
def change_gee(world, role, change):
    if role in world.settings.gees:
        world.apply(world.settings.with_gee(role, **change))


@action(0.25, can_interrupt=True, change=_one_of(_FLEET_CHANGES))
def change_fleet(world, change):
    world.apply(replace(world.settings, **change))


@action(0.2, role=ROLES)
def rename_gee(world, role):
    if role in world.settings.gees:
        with _same_outcomes(world):
            world.apply(world.settings.with_gee(role, renamed=not world.settings.gees[role].renamed))


@action(0.1)
def rename_trigger(world):
    world.apply(replace(world.settings, trigger_renamed=not world.settings.trigger_renamed))


@action(0.15, name=("acme/shop", "acme/store", "newco/shop"))
def rename_repo(world, name):
    """On the forge. The manifests follow only with `correct_url`."""
    world.repo.rename(name)


@action(0.25, can_interrupt=True, ending=("", "", ".git"))
def correct_url(world, ending):
    world.apply(replace(world.settings, repo_url=world.repo.url + ending))


@action(0.1)
def remove_or_add_helper(world):
    gees = dict(world.settings.gees)
    if not gees.pop("helper", None):
        gees["helper"] = GeeSettings()
    world.apply(replace(world.settings, gees=gees))


@action(0.25, which=_ANY)
def roll_back(world, which):
    if number := _pick(sorted(world.revisions, reverse=True)[1:], which):
        world.notice_decision()
        world.now_applied(api.rollback(number, home=world.path), world.revisions[number])


# Rollouts


@action(0.45, can_interrupt=True, prompt=range(4))
def change_prompt(world, prompt):
    world.apply(world.settings.with_gee("triager", prompt=prompt))


@action(0.1)
def toggle_rollout(world):
    world.apply(world.settings.with_gee("triager", rolls_out=not world.settings.gees["triager"].rolls_out))


@action(0.2)
def scale_triager(world):
    gees = dict(world.settings.gees)
    if not gees.pop(TWIN, None):
        gees[TWIN] = gees["triager"]
    world.apply(replace(world.settings, gees=gees))


@action(1.5, can_interrupt=True)
def rate_work(world):
    while world.prompts:
        activation, prompt = world.prompts.popitem()
        with suppress(NotFound):  # Its record was lost.
            _rate(world, activation, "bad" if prompt % 2 else "good")
        world.notice_decision()


@action(0.4, can_interrupt=True, state=("undone", "stable"))
def decide_rollout(world, state):
    shown = world.rollout()
    if shown.can_undo if state == "undone" else shown.can_promote:
        world.versions.decided(state)
        world.do(rollouts.undo if state == "undone" else rollouts.promote, shown.gee)
        world.tally["rollouts decided by hand"] += 1


# Backups


class Backup(NamedTuple):
    file: Path
    ledger: Ledger
    events: frozenset[str]


@action(0.25, can_interrupt=True)
def back_up(world):
    file = world.folder / f"backup-{len(world.backups)}.tar.gz"
    world.do(backups.backup, file)
    world.backups.append(Backup(file, world.ledger.copy(), frozenset(world.queue_now())))


@action(0.1, can_interrupt=True, which=(0, 0, 1))
def restore(world, which):
    if backup := _pick(world.backups[::-1], which):
        _restore(world, backup)


@action(0.15, which=(0, 0, 0, 1, None), restarts=(False, True))
def lose_database(world, which, restarts):
    """With `which` None, or with no backup, the state starts afresh."""
    backup = None if which is None else _pick(world.backups[::-1], which)
    world.host.database.close()
    for file in world.path.glob(".reconciler/runtime.db*"):
        file.unlink()
    world.ledger, world.last_done = backup.ledger.copy() if backup else Ledger(), {}
    _restore(world, backup)
    world.news.append(DatabaseLost())
    if restarts:
        world.daemon.restart()


def _restore(world, backup):
    restored = world.do(backups.restore, backup and backup.file, empty=not backup)
    world.tally["restores"] += 1
    if restored.paused:
        world.records_lost(backup.events if backup else ())


# Faults


@action(0.8, can_interrupt=True, service=("forge", "forge", "model", "webhook"))
def begin_outage(world, service):
    getattr(world, service).is_away = True


@action(2)
def end_outages(world):
    world.forge.is_away = world.model.is_away = world.webhook.is_away = False


@action(0.3)
def lose_forge_answer(world):
    world.forge.answers_to_lose = 1


@action(0.3)
def break_model_reply(world):
    world.model.replies_to_break = 1


@action(1.2, after=range(30), only_in_activations=(True, True, False))
def kill(world, after, only_in_activations):
    world.daemon.fuses.append(Fuse(after, world.daemon.die, only_in_activations))


def _interruption(chance):
    return draw(chance, {name: each.weight for name, each in ACTIONS.items() if each.can_interrupt})


@action(0.8, after=range(30), then=_interruption)
def interrupt(world, after, then):
    """The step is taken in the middle of an activation."""
    world.daemon.fuses.append(Fuse(after, lambda: then.take(world)))
