"""What `pause` and `resume` did, for the terminal and the console."""

from collections.abc import Iterator

from reconciler.operations.pauses import PauseChange
from reconciler.text import listing


def pause_sentences(change: PauseChange, team: str | None = None, everyone: bool = False) -> Iterator[str]:
    if change.paused:
        who = "every Gee" if everyone else f"team {team}" if team else listing(change.names)
        yield f"Paused {who}{f' until {change.until:%Y-%m-%d %H:%M} UTC' if change.until else ''}."
        if change.until and (longer := [name for name, end in change.held.items() if end != change.until]):
            yield f"An earlier pause holds {listing(longer, 20)} for longer."
        return
    who = "the fleet" if everyone else f"team {team}" if team else listing(change.names)
    yield f"Resumed {who}." if change.had_pause else f"There was no pause on {who}, so only backoffs ended."
    if change.held:
        yield f"Still paused, by another pause: {listing(change.held, 20)}."
