"""Each path and key in a Gee's folder has one owner."""

from collections.abc import Iterator

from reconciler.diagnostics import Diagnostic
from reconciler.layout import paths
from reconciler.layout.render import MODE_KEYS, templates
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.provenance import Provenance

_RESERVED = {
    paths.MODE: "the spec and its `extra`",
    paths.SETTINGS: "`settings`",
    **dict.fromkeys((paths.GUARDRAILS, paths.HASH_FILES[paths.GUARDRAILS]), "`guardrails`"),
    **dict.fromkeys((paths.MISSION, paths.HASH_FILES[paths.MISSION]), "`mission`"),
    **dict.fromkeys(paths.GEE_OWNED, "the Gee itself"),
}
_FOLDERS = ("agents", "skills")


def conflicts(fleet: ResolvedFleet) -> Iterator[Diagnostic]:
    for gee in fleet.examined_gees.values():
        found = [*_key_conflicts(gee), *_path_conflicts(gee)] if gee.extra or gee.files else []
        for path, message, remedy in found:
            provenance = Provenance(fleet, gee)
            sources = provenance.of(path)
            place = sources[0].location(fleet) if sources else fleet.resources[provenance.key].at()
            yield Diagnostic(message, remedy, place)


def _key_conflicts(gee: EffectiveGee) -> Iterator[tuple[tuple[str, ...], str, str]]:
    for key in gee.extra.keys() & MODE_KEYS:
        field = "metadata.name" if key == "name" else f"spec.{key}"
        yield (
            ("extra", key),
            f"the key '{key}' of mode.json has two owners: `extra` and {field}",
            f"use {field}",
        )


def _path_conflicts(gee: EffectiveGee) -> Iterator[tuple[tuple[str, ...], str, str]]:
    # Lower case, since on macOS MODE.json is mode.json.
    owners = _RESERVED | {path: f"`{field}`" for field, path in paths.PROSE_FILES.items()}
    owners |= {paths.agent_file(agent.name).lower(): "`supporting_agents`" for agent in gee.supporting_agents}
    owners |= {path.lower(): f"`{path.partition('/')[0]}`" for path in templates(gee)}
    folders = dict.fromkeys(_FOLDERS, "the Gee's layout, as a folder")
    for entry, blobs in sorted(gee.files.items()):
        for path in (paths.join(entry, name) for name in blobs):
            steps = path.lower().split("/")
            *parents, whole = ("/".join(steps[: length + 1]) for length in range(len(steps)))
            other = folders.get(whole) or next((owners[p] for p in (whole, *parents) if p in owners), None)
            if other:
                message = f"the path '{path}' has two owners: `files` and {other}"
                yield ("files", entry), message, "remove it from `files`"
            owners[whole] = f"its entry '{entry}'"
            folders |= dict.fromkeys(parents, owners[whole])
