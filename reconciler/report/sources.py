"""Where a value was set, in words and as JSON."""

from typing import Any

from reconciler.resolve.provenance import Source
from reconciler.resolve.view import FleetView


def source_text(fleet: FleetView, source: Source) -> str:
    place = source.location(fleet)
    return f"{source.resource} ({place.file}:{place.line})"


def source_json(fleet: FleetView, source: Source) -> dict[str, Any]:
    place = source.location(fleet)
    return {"resource": str(source.resource), "file": place.file, "line": place.line}
