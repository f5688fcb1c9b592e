"""Teams, endeavors, objectives and gee.md."""

from typing import Any

from reconciler.layout import paths
from reconciler.layout.reading.folder import Folder, UnreadableResource
from reconciler.resolve.effective import POOL_FIELDS
from reconciler.resources.kinds import Resource
from reconciler.resources.repos import URL_CREDENTIALS
from reconciler.text import listing

_GROUP_KEYS = {
    "Team": ("description", "gees", "repos", *POOL_FIELDS.values()),
    "Endeavor": ("description", "teams", "gees", *POOL_FIELDS.values()),
}
_OBJECTIVE_KEYS = (
    "title",
    "description",
    "priority",
    "claim",
    "schedule",
    "closed",
    "for_each",
    "max_open_pull_requests",
)
_ASSIGNED = {f"assigned_{field}": field for field in ("gees", "teams", "endeavors", "labels")}
_FINISHED = {"done": "done", "completed": "done", "cancelled": "cancelled"}


def _take(folder: Folder, name: str, keys: tuple[str, ...], also: tuple[str, ...]) -> dict[str, Any]:
    values = folder.json(name)
    if unknown := [f"'{key}'" for key in values if key not in (*keys, *also)]:
        folder.leave(f"{listing(unknown)} in {name or 'it'}", "gee has no such field")
    return {key: values[key] for key in keys if values.get(key) != "" and key in values}


def plain_repos(folder: Folder, repos: Any) -> Any:
    if not isinstance(repos, list):
        return repos
    plain = [URL_CREDENTIALS.sub("", repo) if isinstance(repo, str) else repo for repo in repos]
    if plain != repos:
        folder.notes.append("a credential in a repo's URL was left out; set GEE_FORGE_TOKEN on the host")
    return plain


def read_group(kind: str, name: str, folder: Folder) -> Resource:
    if paths.CONFIG not in folder.files and paths.GUARDRAILS not in folder.files:
        raise UnreadableResource(f"it has no {paths.CONFIG}")
    spec = _take(folder, paths.CONFIG, _GROUP_KEYS[kind], also=("name",))
    if "repos" in spec:
        spec["repos"] = plain_repos(folder, spec["repos"])
    return folder.resource(kind, name, spec | {"guardrails": folder.guardrails()})


def read_objective(name: str, folder: Folder) -> Resource:
    spec = _take(folder, "", _OBJECTIVE_KEYS, also=("id", "status", "assign_all", *_ASSIGNED))
    values = folder.json("")
    selection = {field: values[key] for key, field in _ASSIGNED.items() if values.get(key)}
    spec["assign"] = "all" if values.get("assign_all") is True else selection
    # Work that is over must not start again under gee.
    spec["closed"] = spec.get("closed") or _FINISHED.get(str(values.get("status")))
    return folder.resource("Objective", name, spec)


def read_guidance(name: str, folder: Folder) -> Resource:
    return folder.resource("Fleet", name, {"guidance": folder.text("")})
