"""A folder under modes/ as a Gee."""

from collections import Counter
from typing import Any

from pydantic import ValidationError

from reconciler.layout import paths
from reconciler.layout.forms import ABSENT, read_json
from reconciler.layout.reading.folder import Folder, UnreadableResource
from reconciler.layout.reading.groups import plain_repos
from reconciler.layout.reading.servers import read_credentials, read_servers
from reconciler.layout.render import MODE_KEYS, GivenIds
from reconciler.layout.secrets import masked
from reconciler.layout.seeds import replaceable_seeds
from reconciler.resolve.guardrails import COST_SETTING
from reconciler.resources.files import Blob
from reconciler.resources.flights import Flight, Swarm
from reconciler.resources.gee import GeeSpec, SupportingAgent
from reconciler.resources.kinds import Resource, from_document
from reconciler.resources.secret_forms import without_secrets
from reconciler.text import listing

ATTACHED_FOLDERS = ("agents", "skills", "flights", "swarms")
FILES = (
    paths.MODE,
    paths.SETTINGS,
    *paths.HASH_FILES,
    *paths.HASH_FILES.values(),
    *paths.PROSE_FILES.values(),
)


def read_gee(name: str, folder: Folder) -> Resource:
    if paths.MODE not in folder.files:
        raise UnreadableResource(f"it has no {paths.MODE}")
    mode = folder.json(paths.MODE)
    if mode.get("name", name) != name:
        folder.notes.append("mode.json gives another name than its folder's, and adopting corrects it")
    ours = {key: mode[key] for key in mode if key in MODE_KEYS - {"name", "mcp_servers"}}
    spec: dict[str, Any] = folder.known(GeeSpec, ours, paths.MODE)
    if spec.get("agent") == name:
        del spec["agent"]
    spec["repos"] = plain_repos(folder, spec.get("repos"))
    spec["guardrails"] = folder.guardrails()
    starting = replaceable_seeds(GivenIds(agent=name))
    own = {path for path, data in folder.files.items() if data != starting.get(path)}
    folder.check_hash(paths.MISSION)
    for field, path in {"mission": paths.MISSION, **paths.PROSE_FILES}.items():
        spec[field] = folder.text(path) if path in own else None
    if paths.PROSE_FILES["rules"] in own and spec["rules"] is None:
        raise UnreadableResource(
            "rules.md seems to hold a secret, and without it the Gee would lose its rules"
        )
    others = {key: mode[key] for key in mode if key not in MODE_KEYS and key != "credentials"}
    if "instructions.md" not in folder.files and isinstance(others.get("instructions"), str):
        spec["instructions"] = others.pop("instructions")
        folder.notes.append("its inline instructions become instructions.md, and also stay in mode.json")
    spec |= {
        "mcp_servers": read_servers(name, folder, mode.get("mcp_servers")),
        "credentials": read_credentials(name, folder, mode.get("credentials")),
        "settings": _free_form(folder, paths.SETTINGS, folder.json(paths.SETTINGS)),
        "extra": _free_form(folder, paths.MODE, others),
    }
    attached = sorted(path for path in own if path.partition("/")[0] in ATTACHED_FOLDERS)
    return _without_defaults(folder.resource("Gee", name, spec | _attachments(name, folder, attached)))


def _without_defaults(gee: Resource) -> Resource:
    spec = gee.spec.model_dump(mode="json", exclude_defaults=True)
    # Left out, this one would give way to a higher limit in `guardrails`.
    if COST_SETTING in gee.spec.autonomous.model_fields_set:
        spec.setdefault("autonomous", {})[COST_SETTING] = gee.spec.autonomous.max_cost_per_activation_usd
    return from_document(gee.document() | {"spec": spec})


def _free_form(folder: Folder, file: str, values: dict[str, Any]) -> dict[str, Any]:
    left: list[str] = []
    kept = _without_secret_keys(values, (), left)
    if left:
        folder.leave(f"{listing(left)} in {file}", "it seems to be a secret")
    return {} if kept is ABSENT else kept


def _without_secret_keys(value: Any, path: tuple[str, ...], left: list[str]) -> Any:
    if isinstance(value, dict) and value:
        inner = {key: _without_secret_keys(item, (*path, key), left) for key, item in value.items()}
        return {key: item for key, item in inner.items() if item is not ABSENT} or ABSENT
    if masked(value, path) == value:
        return value
    left.append(f"'{'.'.join(path)}'")
    return ABSENT


def _attachments(name: str, folder: Folder, attached: list[str]) -> dict[str, Any]:
    agents = []
    templates: dict[str, list[Any]] = {"flights": [], "swarms": []}
    files: dict[str, dict[str, Any]] = {}
    spellings = Counter(path.lower() for path in attached)
    for path in attached:
        data = folder.files[path]
        if spellings[path.lower()] > 1:
            folder.leave(path, "another file's name differs from it only in case")
        elif _holds_a_secret(path, data):
            folder.leave(path, "it seems to hold a secret")
        elif agent := _supporting_agent(name, path, data):
            agents.append(agent)
        elif template := _template(path, data):
            templates[path.partition("/")[0]].append(template)
        else:
            # Each skill is an entry of its own, so that those the Gee makes later are none of git's.
            steps = path.split("/")
            depth = 2 if steps[0] in ("agents", "skills") else 1
            blob = Blob.of(data, executable=path in folder.executables).model_dump(exclude_defaults=True)
            files.setdefault("/".join(steps[:depth]), {})["/".join(steps[depth:])] = blob
    return {"supporting_agents": agents, "files": files, **templates}


def _holds_a_secret(path: str, data: bytes) -> bool:
    text = data.decode(errors="replace")
    value = read_json(data) if path.endswith(".json") else None
    return without_secrets(text) != text or masked(value) != value


def _template(path: str, data: bytes) -> Any:
    """Only a flight or a swarm that would be written back as it is."""
    folder = path.partition("/")[0]
    if folder not in ("flights", "swarms"):
        return None
    try:
        template = (Flight if folder == "flights" else Swarm).model_validate(written := read_json(data))
    except ValidationError:
        return None
    same = template.model_dump(mode="json", exclude_none=True) == written
    return written if same and path == f"{folder}/{template.name}.json" else None


def _supporting_agent(gee: str, path: str, data: bytes) -> dict[str, Any] | None:
    """Only a file that would be written back as it is."""
    if not path.startswith("agents/"):
        return None
    try:
        agent = SupportingAgent.model_validate(read_json(data))
    except ValidationError:
        return None
    is_supporting = path == paths.agent_file(agent.name) and agent.name not in (gee, "synthesis")
    return agent.model_dump(exclude_unset=True) if is_supporting else None
