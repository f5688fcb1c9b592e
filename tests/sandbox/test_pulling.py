"""What skopeo is given, what is refused and what is kept. It is never started, so nothing is contacted."""

import json
import os
from hashlib import sha256
from types import SimpleNamespace

import pytest

from reconciler.diagnostics import GeeError
from reconciler.resources.images import ImageName
from reconciler.runtime.activation.images import remove_unused_images
from reconciler.runtime.host import open_host
from reconciler.sandbox.images import pulling
from reconciler.sandbox.images.pulling import Pull
from reconciler.sandbox.images.store import ImageStore
from tests.support.project import gee


@pytest.fixture
def ask(monkeypatch, tmp_path):
    """Ask for a manifest with these layers. Returns how skopeo would have been run."""

    def ask(registry="registry.example", layers=({"size": 1},), **environ):
        document, command = json.dumps({"layers": layers}).encode(), SimpleNamespace()

        def run(pull, argv, cwd, env, watch):
            command.argv, command.env = argv, env
            return document

        monkeypatch.setattr(Pull, "_run", run)
        monkeypatch.setattr(pulling, "_TOOLS", ())
        name = ImageName(registry, "tools", f"sha256:{sha256(document).hexdigest()}")
        Pull(name, {"HOME": str(tmp_path), **environ}).manifest()
        return command

    return ask


@pytest.mark.parametrize(
    ("registry", "verifies"),
    [
        ("localhost:5000", False),
        ("127.0.0.1:5000", False),
        ("[::1]:5000", False),
        ("192.0.2.7:5000", True),
        ("localhost.example", True),
        ("registry:5000", True),
    ],
)
def test_only_a_registry_on_this_machine_needs_no_certificate(ask, registry, verifies):
    assert f"--tls-verify={verifies}" in ask(registry).argv


def test_skopeo_and_its_login_helpers_get_none_of_the_hosts_secrets(ask):
    given = ask(ANTHROPIC_API_KEY="canary", GEE_SECRET_API="canary", REGISTRY_AUTH_FILE="logins.json").env
    assert "canary" not in given.values() and given["REGISTRY_AUTH_FILE"] == "logins.json"


@pytest.mark.parametrize("place", ["account", "host", None])
def test_either_policy_on_signatures_is_followed(ask, tmp_path, monkeypatch, place):
    files = {"account": f"{tmp_path}/.config/containers/policy.json", "host": "/etc/containers/policy.json"}
    exists = os.path.exists
    monkeypatch.setattr(
        os.path,
        "exists",
        lambda path: str(path) == files.get(place) if str(path) in files.values() else exists(path),
    )
    assert ("--insecure-policy" in ask().argv) == (place is None)


def test_a_layer_from_outside_the_registry_is_refused(ask):
    with pytest.raises(GeeError, match="has layers outside its registry"):
        ask(layers=[{"size": 1}, {"size": 1, "urls": ["https://elsewhere.example/layer"]}])


def test_an_image_that_only_one_of_several_repos_has_is_not_removed(project):
    wanted, unused = "a" * 64, "b" * 64
    repos = [
        {"url": "https://example.com/a", "image": f"registry.example/a@sha256:{wanted}"},
        "https://example.com/b",
    ]
    project.apply(gee("ann", repos=repos))
    folder = ImageStore(project.home).folder
    for digits in (wanted, unused):
        (folder / f"{digits}-{pulling.ARCHITECTURE}").mkdir(parents=True)
    with open_host(project.home) as host:
        remove_unused_images(host)
    assert [path.name[:64] for path in folder.iterdir() if path.is_dir()] == [wanted]
