"""Runs of steps that single draws would seldom line up. Each step is checked, and can be left out, alone."""

from tests.simulation.actions import draw, step

EPISODES = []
_CARRY_ON = (step("end_outages"), step("resume", role=None))


def episode(steps_from):
    EPISODES.append(steps_from)
    return steps_from


def _any_of(chance, *names):
    return draw(chance, dict.fromkeys(names, 1))


@episode
def long_outage(chance):
    """Long enough, at times, to use up every try that an event has."""
    yield from (*_CARRY_ON, _any_of(chance, "open_issue", "open_pull"), step("poll"))
    yield step("begin_outage", service=chance.choice(("forge", "forge", "forge", "model")))
    for _ in range(chance.choice((4, 4, 14))):
        yield from (step("work"), step("wait", minutes=121))
    yield step("end_outages")


@episode
def restore_amid_work(chance):
    """The backup is taken at any point in an event's life, and the event goes on before the restore."""
    life = [_any_of(chance, "open_issue", "call_hook"), step("poll"), step("work")]
    life += [_any_of(chance, "decide"), step("work"), step("send_notices")]
    life.insert(chance.choice((0, 0, 0, 2, 3, 4, 4, 4, 5)), step("back_up"))
    yield from (*_CARRY_ON, *life)
    yield chance.choice((step("restore", which=0), step("lose_database", which=0, restarts=False)))
    yield from (step("resume", role=None), step("poll"), step("work"))
