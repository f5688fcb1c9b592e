"""The same work for chezmoi and OpenTofu."""

import json
import shutil
from pathlib import Path

import yaml

from reconciler.home.store import Store
from reconciler.layout.paths import join, root_of


def chezmoi(folder: Path, home: Path) -> list[str]:
    """The start of a command whose source state is exactly the files that gee owns in `home`."""
    for key, row in Store(home).current().rows.items():
        for name in row.files:
            path = join(root_of(*key.split("/")) or "", name)
            (folder / "source" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(home / path, folder / "source" / path)
    (folder / "chezmoi.toml").touch()
    places = {"source": "source", "destination": "target", "config": "chezmoi.toml", "cache": "cache"}
    places["persistent-state"] = "state/chezmoi.db"
    return ["chezmoi", "--no-pager", *(f"--{flag}={folder / name}" for flag, name in places.items())]


def write_tofu(folder: Path, manifests: Path) -> None:
    """Each manifest's spec as the input of a `terraform_data` resource, in a file of its own."""
    folder.mkdir(exist_ok=True)
    for path in manifests.rglob("*.yaml"):
        resource = {path.stem: {"input": yaml.load(path.read_bytes(), yaml.CSafeLoader)["spec"]}}
        (folder / f"{path.stem}.tf.json").write_text(json.dumps({"resource": {"terraform_data": resource}}))
