"""The console's sections. Each is one reason to come, and they must fit in one row on a phone."""

from typing import NamedTuple


class Section(NamedTuple):
    label: str
    pages: dict[str, str]
    """The label of each tab, by its path. The section opens at the first."""

    @property
    def path(self) -> str:
        return next(iter(self.pages))

    def holds(self, path: str) -> bool:
        return f"/{path.split('/')[1]}" in self.pages


SECTIONS = (
    Section(
        "Now",
        {"/": "Overview", "/attention": "To do", "/approvals": "Approvals", "/memories": "Held memories"},
    ),
    Section("Work", {"/activations": "Activations", "/objectives": "Objectives"}),
    Section(
        "Gees",
        {"/gees": "All", "/teams": "Teams", "/endeavors": "Endeavors", "/structure": "Structure"},
    ),
    Section("Results", {"/outcomes": "Outcomes", "/spend": "Spend"}),
    Section("Changes", {"/revisions": "Revisions", "/rollouts": "Rollouts", "/tests": "Tests"}),
)
