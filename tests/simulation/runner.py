"""Drawing steps from a seed, taking them, and cutting a failure down to the steps that matter."""

import logging
import random
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reconciler.operations import approvals, objectives
from reconciler.runtime.features.outcomes.following import MOST_IN_A_POLL
from tests.simulation import feedback, libraries, rules
from tests.simulation.actions import ACTIONS, Step, draw, step
from tests.simulation.episodes import EPISODES
from tests.simulation.fleet import OBJECTIVE, GeeSettings, Settings
from tests.simulation.world import Polled, World

_MEMORY = Path("/dev/shm")
_MOST_CLOSING_ROUNDS = 300
_MOST_MERGING_ROUNDS = 12
_EPISODES_A_STEP = 0.005


@dataclass
class Failure(Exception):
    rule: str
    message: str
    steps: list[Step]
    is_at_the_end: bool = False
    quiet: Sequence[int] = ()
    """The places of the steps in which nothing was seen to happen."""
    seed: int | None = None

    def __str__(self):
        listed = "".join(f"    {taken!r},\n" for taken in self.steps)
        return f"seed {self.seed} breaks {self.rule}: {self.message}\nreplay([\n{listed}])"


def steps_of(seed, count, stress=1):
    """Each seed favours some actions and leaves out others, since faults hide in unusual mixes.

    `stress` multiplies the rare ones, such as applies and restores, which are also the slow ones.
    """
    chance, weights = random.Random(seed), {}
    for name, action in ACTIONS.items():
        favour = chance.choice((0, 0.5, 1, 1, 3)) if action.weight < 2 else 1
        weights[name] = action.weight * favour * (stress if action.weight < 0.5 else 1)
    steps = []
    while len(steps) < count:
        is_episode = chance.random() < _EPISODES_A_STEP * stress
        steps += chance.choice(EPISODES)(chance) if is_episode else [draw(chance, weights)]
    return steps[:count]


def simulate(seed, count, stress=1, shrink_seconds=60):
    """Returns a tally of what happened, or raises the `Failure`."""
    try:
        return replay(steps_of(seed, count, stress))
    except Failure as failure:
        raise replace(_shrunk(failure, shrink_seconds), seed=seed) from None


def replay(steps, finish=True):
    """Take the steps in a new world, and then see that its work gets done."""
    logging.disable(logging.WARNING)
    taken, quiet, is_at_the_end = [], [], False
    try:
        with (
            tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None) as folder,
            World(Path(folder)).opened() as world,
        ):
            for place, next_step in enumerate(steps):
                taken.append(next_step)
                before = world.queue
                _take(world, next_step)
                if len(world.news) == len(world.new(Polled)) and world.queue == before:
                    quiet.append(place)
            if finish:
                is_at_the_end = True
                _finish(world)
            return world.tally + Counter(events=len(world.events))
    except Failure as failure:
        raise replace(failure, steps=taken, is_at_the_end=is_at_the_end, quiet=quiet) from None
    except Exception as error:
        raise Failure(
            f"with {type(error).__name__}", traceback.format_exc(), taken, is_at_the_end, quiet
        ) from None
    finally:
        logging.disable(logging.NOTSET)


def _take(world, next_step):
    world.begin_step()
    next_step.take(world)
    _hold(world, *rules.RULES)


def _hold(world, *checks):
    for check in checks:
        for message in check(world):
            raise Failure(check.__name__, message, [])


def _finish(world):
    """The faults stop and the limits are lifted. A person approves what asks, and later retries the rest."""
    world.daemon.fuses.clear()
    settings = world.settings
    gees = {role: GeeSettings(renamed=gee.renamed) for role, gee in settings.gees.items()}
    world.apply(
        Settings(
            gees, world.repo.url, settings.admits, settings.trigger_renamed, libraries=settings.libraries
        )
    )
    for next_step in (
        step("end_outages"),
        *(step("resume", role=role) for role in (None, *gees)),
        step("poll"),
    ):
        _take(world, next_step)
    _finish_libraries(world)
    _work_off(world)
    _hold(world, rules.every_event_is_answered_or_shown)
    while world.shown("blocked"):
        _take(world, step("retry_blocked", which=0))
    _work_off(world)
    _hold(world, rules.nothing_is_left)
    _take(world, step("wait_long", days=15))
    for _ in range(len(world.feedback.work) // MOST_IN_A_POLL + 1):
        _take(world, step("poll"))
    _hold(world, feedback.outcomes_are_what_people_said, feedback.the_report_adds_up)
    world.tally.update(f"outcomes {outcome}" for outcome in feedback.recorded(world).values() if outcome)
    for next_step in (step("wait_long", days=2), step("drop_old_records")):
        _take(world, next_step)


def _finish_libraries(world):
    """People merge each pull request, and retry each child that is blocked."""
    for _ in range(_MOST_MERGING_ROUNDS):
        unfinished = [child for child in libraries.children(world) if child.status != "done"]
        if not unfinished:
            world.tally["children done"] = len(libraries.children(world))
            return
        world.do(objectives.update, OBJECTIVE, status="open")
        _work_off(world)
        while libraries.open_pulls(world):
            _take(world, step("review_library", merges=True, which=0))
        for next_step in (step("wait", minutes=61), step("poll")):
            _take(world, next_step)
    raise Failure("every_child_gets_done", str([(child.id, child.status) for child in unfinished]), [])


def _work_off(world):
    for _ in range(_MOST_CLOSING_ROUNDS):
        while world.do(approvals.list_approvals):
            _take(world, step("decide", verdict="approve", which=0))
        _take(world, step("work"))
        if world.is_at_rest:
            _take(world, step("send_notices"))
            if all(queued.status != "open" for queued in world.queue.values()):
                return
            _take(world, step("wait", minutes=61))


def _shrunk(failure, seconds):
    """Leave out each kind of action, and then ever shorter runs of steps, while the same rule breaks."""
    deadline = time.process_time() + seconds

    def keep_if_failing(steps):
        nonlocal failure
        if time.process_time() < deadline and len(steps) < len(failure.steps):
            try:
                replay(steps, finish=failure.is_at_the_end)
            except Failure as again:
                if again.rule == failure.rule:
                    failure = again
                    return True
        return False

    def without(actions, only_quiet=False):
        return [
            taken
            for place, taken in enumerate(failure.steps)
            if taken.action not in actions or (only_quiet and place not in failure.quiet)
        ]

    keep_if_failing(without({"work", "poll", "send_notices", "decide", "retry_blocked"}, only_quiet=True))
    size = len(failure.steps) // 2
    while size > 4 and keep_if_failing(failure.steps[size:]):
        size = len(failure.steps) // 2
    for name, _ in Counter(taken.action for taken in failure.steps).most_common():
        if not keep_if_failing(without({name})):
            keep_if_failing(without({name}, only_quiet=True))
    size = len(failure.steps) // 2
    while size:
        start = 0
        while start < len(failure.steps):
            if not keep_if_failing(failure.steps[:start] + failure.steps[start + size :]):
                start += size
        size //= 2
    return failure
