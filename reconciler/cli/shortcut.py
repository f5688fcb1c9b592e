"""`gee diff` when nothing has changed, answered before Typer and pydantic are loaded."""

from collections import defaultdict
from collections.abc import Sequence

from reconciler.cli.output import show_json, show_lines, show_warnings
from reconciler.locations import find_home
from reconciler.operations.reconcile.settled import settled
from reconciler.report.settled import NO_CHANGES, NO_CHANGES_JSON

_SHORT = {"-f": "--filename", "-o": "--output"}
_WITH_VALUE = {"--filename", "--output", "--overlay", "--home"}
_SWITCHES = {"--strict", "--prune", "--adopt", "--allow-mass-prune", "--fail-on-widening"}


def _options(arguments: Sequence[str]) -> dict[str, list[str]] | None:
    """None for anything but the plainest spelling of these few."""
    given: dict[str, list[str]] = defaultdict(list)
    words = iter(arguments)
    for word in words:
        if word in _SWITCHES:
            given[word].append("")
        elif (name := _SHORT.get(word, word)) in _WITH_VALUE and (value := next(words, "")):
            given[name].append(value)
        else:
            return None
    return given


def report_if_settled(arguments: Sequence[str]) -> bool:
    """Prints nothing unless it returns True."""
    given = _options(arguments)
    if given is None or given["--output"] not in ([], ["text"], ["json"]) or len(given["--home"]) > 1:
        return False
    warnings = settled(find_home(*given["--home"]), given["--filename"], given["--overlay"])
    if warnings is None or (warnings and given["--strict"]):
        return False
    show_warnings(warnings)
    if given["--output"] == ["json"]:
        show_json(NO_CHANGES_JSON)
    else:
        show_lines([[(NO_CHANGES, "bold")]])
    return True
