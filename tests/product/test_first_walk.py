"""The guides that lead one to the next, followed in one folder and one home."""

import pytest

from tests.product.test_docs import fenced
from tests.support.gitea import shared_gitea
from tests.support.guides import follow
from tests.support.model import by_turn, call, say
from tests.support.project import REPOSITORY

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

SHOWN_REPO = "https://github.com/acme/shop"


def test_from_an_issue_to_an_outcome_a_failing_test_and_a_rollout(project, model, tmp_path, monkeypatch):
    for name, value in shared_gitea().user("bot").env.items():
        monkeypatch.setenv(name, value)
    shop = shared_gitea().repo({"app.py": "41\n"})
    for name in ("bug", "duplicate", "needs-info"):
        shop.api("POST", "/labels", {"name": name, "color": "#ee0701"})
    model.script(call("Label", labels=["bug"]) + call("Comment", body="It is in `app.py`."), say("Done."))
    spoilt = by_turn(call("Label", labels=["duplicate"]), say("Done."))
    model.route(lambda request: "everything duplicate" in request.opening, spoilt)

    opening = {"gee tick": lambda: shop.api("POST", "/issues", {"title": "It crashes"})}
    follow("triage.md", tmp_path, {SHOWN_REPO: shop.url}, opening)
    folder = tmp_path / "triage-fleet"
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GEE_HOME", str(tmp_path / "triage-home"))
    follow("outcomes.md", folder)
    follow("testing.md", folder, {f"$ gee init --template triager --repo {SHOWN_REPO}\n...\n": ""})

    (example,) = fenced((REPOSITORY / "docs/rollouts.md").read_text(), "yaml")
    added, manifest = "".join(example.splitlines(keepends=True)[-2:]), folder / "manifests/triager.yaml"
    assert "everything duplicate" not in manifest.read_text()
    manifest.write_text(manifest.read_text().replace("  mission:", f"{added}  mission:"))
    project.gee("apply").expect()
    follow("rollouts.md", folder)
