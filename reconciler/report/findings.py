"""What `validate` found, for a person, a script, and GitHub's annotations."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from reconciler.diagnostics import Diagnostic
from reconciler.git import repository_root
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.text import count, visible


def _tally(diagnostics: Sequence[Diagnostic]) -> str:
    severities = Counter(diagnostic.severity for diagnostic in diagnostics if diagnostic.severity != "note")
    return ", ".join(count(number, severity) for severity, number in sorted(severities.items()))


def summary(fleet: ResolvedFleet | None, diagnostics: Sequence[Diagnostic]) -> str:
    """Without a fleet, there were errors."""
    if fleet is None:
        return f"Not valid: {_tally(diagnostics)}."
    tests = count(len(fleet.tests), "Test") if fleet.tests else ""
    sizes = count(len(fleet.resources), "resource"), count(len(fleet.gees), "Gee"), tests, _tally(diagnostics)
    return f"Valid: {', '.join(filter(None, sizes))}."


def findings_json(fleet: ResolvedFleet | None, diagnostics: Sequence[Diagnostic]) -> dict[str, Any]:
    return {
        "valid": fleet is not None,
        "resources": fleet and len(fleet.resources),
        "gees": fleet and len(fleet.gees),
        "diagnostics": [found.as_json() for found in diagnostics if found.severity != "note"],
        "notes": [found.as_json() for found in diagnostics if found.severity == "note"],
    }


def _escaped(text: str) -> str:
    return visible(text).replace("%", "%25")


def annotation(diagnostic: Diagnostic) -> str:
    """One workflow command, whose text can neither end it nor start another."""
    properties = ""
    if place := diagnostic.location:
        # GitHub looks for the file from the top of the repository, wherever the step runs.
        file = os.path.relpath(place.file, repository_root(".") or ".")
        file = _escaped(file).replace(":", "%3A").replace(",", "%2C")
        properties = f" file={file},line={place.line},col={place.column}"
    message = "%0A".join(_escaped(part) for part in (diagnostic.message, diagnostic.remedy) if part)
    level = "notice" if diagnostic.severity == "note" else diagnostic.severity
    return f"::{level}{properties}::{message}\n"
