"""How large input may be. Each limit is checked while reading, before the work is done."""

from reconciler.diagnostics import GeeError, Location

MAX_FILE_BYTES = 4 * 2**20
MAX_NESTING = 64
MAX_NODES = 100_000
MAX_RESOURCES = 50_000
MAX_FLEET_BYTES = 512 * 2**20


class FleetTooLarge(GeeError):
    """Ends the reading at once, where other errors are collected."""


def file_too_large(name: str) -> GeeError:
    return GeeError(f"{name} is larger than {MAX_FILE_BYTES // 2**20} MiB", "split it, or make it smaller")


class Allowance:
    """What is left of a fleet's size, once aliases, includes, templates and replicas are expanded."""

    def __init__(self) -> None:
        self.bytes = MAX_FLEET_BYTES
        self.resources = MAX_RESOURCES

    def spend(self, *, size: int = 0, resources: int = 0) -> bool:
        """Whether the fleet still fits."""
        self.bytes -= size
        self.resources -= resources
        return self.bytes >= 0 and self.resources >= 0

    def refusal(self, location: Location) -> FleetTooLarge:
        limit = f"{MAX_FLEET_BYTES // 2**20} MiB" if self.bytes < 0 else f"{MAX_RESOURCES:,} resources"
        return FleetTooLarge(
            f"the fleet expands to more than {limit}",
            "look for an alias, include, template or `replicas` that multiplies too much",
            location,
        )
