"""Resources as a folder of manifests: one file each, with long text in Markdown beside it."""

import posixpath
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reconciler.manifest.includes import TEXT_FIELDS
from reconciler.manifest.write import to_yaml
from reconciler.resources.files import Blob
from reconciler.resources.kinds import Resource

# Each path's bytes, and whether it is executable.
ManifestFiles = dict[str, tuple[bytes, bool]]

_LONGEST_INLINE = 100


def tidy_files(resources: Iterable[Resource]) -> ManifestFiles:
    files: ManifestFiles = {}
    resources = list(resources)
    owning = {
        team.metadata.name: _owning_places(team) for team in resources if getattr(team.spec, "owns", None)
    }
    for resource in resources:
        folder = "" if resource.kind == "Fleet" else resource.kind.lower().replace("geet", "t") + "s/"
        if resource.metadata.owned_by in owning:
            folder = f"{owning[resource.metadata.owned_by][1]}/{folder}"
        elif resource.kind == "Team" and resource.metadata.name in owning:
            folder = f"{owning[resource.metadata.name][0]}/"
        name = "fleet" if resource.kind == "Fleet" else resource.metadata.name
        document, beside = _split(resource, name)
        files[f"{folder}{name}.yaml"] = to_yaml([document]).encode(), False
        files |= {folder + path: file for path, file in beside.items()}
    return files


def _owning_places(team: Resource) -> tuple[str, str]:
    """The folder for a Team's file, deep enough for its `owns` to stay as it is, and the owned one."""
    steps = team.spec.owns.split("/")
    filler = "team" if "team" not in steps else "_".join(["team", *(step for step in steps if step != "..")])
    beside = "/".join(["teams", team.metadata.name, *[filler] * steps.count("..")])
    return beside, posixpath.normpath(f"{beside}/{team.spec.owns}")


def write_new_files(folder: Path, files: ManifestFiles) -> None:
    """It fails rather than replace a file."""
    for name, (data, executable) in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(0o777 if executable else 0o666, exist_ok=False)
        (folder / name).write_bytes(data)


def _split(resource: Resource, folder: str) -> tuple[dict[str, Any], ManifestFiles]:
    document, beside = resource.document(), ManifestFiles()
    document["metadata"].pop("owned_by", None)
    spec = document.get("spec", {})

    def text(value: str, path: str) -> Any:
        if "\n" not in value and len(value) <= _LONGEST_INLINE:
            return value
        beside[f"{folder}/{path}"] = f"{value}\n".encode(), False
        return {"file": f"{folder}/{path}"}

    for field in TEXT_FIELDS.get(resource.kind, ()):
        if spec.get(field):
            spec[field] = text(spec[field], f"{field}.md")
    for agent in spec.get("supporting_agents", ()):
        if agent.get("system_prompt"):
            agent["system_prompt"] = text(agent["system_prompt"], f"agents/{agent['name']}.md")
    if "repos" in spec and resource.kind != "Trigger":
        spec["repos"] = [repo["url"] if repo.keys() == {"url"} else repo for repo in spec["repos"]]
    if "files" in spec:
        spec["files"] = _attachments(resource.spec.files, folder, beside)
    if not spec:
        document.pop("spec", None)
    return document, beside


def _attachments(entries: dict[str, dict[str, Blob]], folder: str, beside: ManifestFiles) -> dict[str, Any]:
    includes, used = {}, list[str]()
    for number, (entry, blobs) in enumerate(sorted(entries.items()), 1):
        # An include may not be hidden, and an included folder must hold nothing of another entry's.
        path = "/".join(f"_{step}" if step.startswith(".") else step for step in entry.split("/"))
        apart = any(f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in used)
        used.append(path)
        path = f"{folder}/files{f'-{number}' if apart else ''}/{path}"
        if blobs:
            includes[entry] = {"file" if "" in blobs else "dir": path}
        for name, blob in blobs.items():
            beside[f"{path}/{name}".removesuffix("/")] = blob.data, blob.executable
    return includes
