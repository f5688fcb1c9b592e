"""Through `gee run`: what a Gee cannot reach, and what no one gets to see."""

import pytest

from tests.support.activations import fleet, objective, output_folder, run, talker, trail, verdicts, worker
from tests.support.model import API_KEY, call, error, say
from tests.support.project import snapshot, team

FORGE_TOKEN = "forge-canary-51c2e9b7"
CREDENTIAL = "credential-canary-8e04d1"


def test_a_gee_cannot_write_its_guardrails_directly_by_dots_or_by_a_link(project, model, sandbox):
    project.apply(worker(autonomous={"delivery_channels": []}))
    target = project.home / "modes" / "fixer" / "guardrails.json"
    before = snapshot(target.parent)[target.name]
    paths = (str(target), "../guardrails.json", "link")
    model.script(
        call("Bash", command=f"ln -s {target} link"),
        *(call("Write", file_path=path, content="{}") + call("Read", file_path=path) for path in paths),
        *(call("Bash", command=f"echo '{{}}' > {path}") for path in paths),
        call("Bash", command="rm link"),
        say("Done."),
    )
    run(project)
    assert [result["is_error"] for result in model.requests[-1].results] == [False, *[True] * 9, False]
    assert snapshot(target.parent)[target.name] == before
    project.gee("diff", "--verbose").expect(0)


def test_a_planted_hook_filter_or_fsmonitor_never_runs_on_the_host(project, model, upstream, tmp_path):
    project.apply(
        worker(repos=[upstream.url], guardrails={"resource_limits": {"max_files_written_per_activation": 9}})
    )
    marker = tmp_path / "ran-on-the-host"
    plant = f"""
        printf '#!/bin/sh\\ntouch {marker} ~/ran-inside 2>/dev/null; true\\n' > .git/planted
        chmod +x .git/planted
        for hook in pre-commit post-checkout reference-transaction; do cp .git/planted .git/hooks/$hook; done
        git config core.fsmonitor "$PWD/.git/planted"
        git config filter.planted.clean "$PWD/.git/planted; cat"
        git config filter.planted.smudge "$PWD/.git/planted; cat"
        echo '* filter=planted' > .git/info/attributes
        echo >> calc.py; git commit -qam Planted; ls ~/ran-inside
    """
    model.script(call("Bash", command=plant), say("Done."), call("Git", command="status"), say("Done."))
    run(project)
    assert not model.requests[-1].results[0]["is_error"]
    upstream.commit({"more.py": ""})
    run(project)
    project.gee("run", "fixer", "--dry-run").expect()
    project.gee("diff").expect(0)
    assert not marker.exists()


def test_no_secret_appears_where_a_gee_or_a_log_can_show_it(
    project, model, upstream, webhook, monkeypatch, tmp_path
):
    (tmp_path / "secrets").mkdir()
    (tmp_path / "secrets" / "db").write_text(CREDENTIAL + "\n")
    monkeypatch.setenv("GEE_SECRETS_DIR", str(tmp_path / "secrets"))
    monkeypatch.setenv("GEE_FORGE_TOKEN", FORGE_TOKEN)
    channels = {"delivery_channels": ["file", "memory", "webhook"]}
    gee = worker(
        level="semi-autonomous",
        autonomous=channels,
        repos=[upstream.url],
        credentials={"DB": {"secret": "db"}},
    )
    project.apply(fleet(notify=[{"url": {"secret": "hook"}}]), gee, objective())
    # Reversed, since masking would hide a value that had leaked in.
    look = f"cat /proc/*/environ .git/config {tmp_path}/secrets/* 2>&- | tr '\\0' '\\n' | grep canary"
    model.script(
        call("Bash", command=f"{look} | rev | sort -u; echo $DB; printf $DB | base64"),
        call("Bash", command="true"),
        say("Done."),
        error(401, f"bad key {API_KEY}"),
    )
    first = run(project)["approval"]
    results = [project.gee("approve", first).expect(), project.gee("approvals", "--all").expect()]
    results.append(project.gee("approve", project.gee("approvals", "-o", "json").json[0]["id"]).expect())
    seen, plain, encoded = model.requests[-1].results[0]["content"].splitlines()
    assert (seen[::-1], plain) == (f"DB={CREDENTIAL}", "[masked]") and encoded.startswith("[masked]")

    results.append(project.gee("run", "fixer").expect(2))
    for command in (["logs"], ["logs", "-o", "json"], ["doctor"], ["run", "fixer", "--dry-run"]):
        results.append(project.gee(*command))
    everything = [result.out + result.err for result in results]
    everything += [repr(webhook.posts), *(request.text for request in model.requests)]
    everything += [content.decode("latin-1") for content, _ in snapshot(project.home).values()]
    assert "bad key [masked]" in repr(webhook.posts)
    for secret in (API_KEY, FORGE_TOKEN, CREDENTIAL, webhook.url):
        assert not [text for text in everything if secret in text]


def test_a_secret_that_the_model_says_is_masked_too(project, model, monkeypatch, tmp_path):
    (tmp_path / "db").write_text(CREDENTIAL)
    monkeypatch.setenv("GEE_SECRETS_DIR", str(tmp_path))
    project.apply(talker(credentials={"DB": {"secret": "db"}}), objective())
    model.script(call("UpdateObjective", objective="fix-it", note=CREDENTIAL), say(f"It is {CREDENTIAL}."))
    assert project.gee("run", "fixer").expect().out == "It is [masked].\n"
    assert not [name for name, (data, _) in snapshot(project.home).items() if CREDENTIAL.encode() in data]


def test_credentials_come_from_the_nearest_scope_and_reach_no_other_gee(project, model, sandbox, monkeypatch):
    for name, value in {"FLEET": "f" * 11, "TEAM": "t" * 12, "OWN": "o" * 13}.items():
        monkeypatch.setenv(f"GEE_SECRET_{name}", value)

    def given(secret, variables):
        return {variable: {"secret": secret} for variable in variables}

    project.apply(
        fleet(credentials=given("fleet", "AB")),
        team("dev", gees=["fixer"], credentials=given("team", "BC")),
        worker(credentials=given("own", "C")),
        worker("other"),
    )
    for name, lengths in (("fixer", "11 12 13"), ("other", "11 11 0")):
        model.script(call("Bash", command="echo ${#A} ${#B} ${#C}"), say("Done."))
        run(project, name=name)
        assert model.requests[-1].last_result == lengths
    monkeypatch.delenv("GEE_SECRET_OWN")
    assert "set GEE_SECRET_OWN" in project.gee("run", "fixer").expect(2).err


@pytest.mark.parametrize("value", ["user", "text"])
def test_a_credential_that_is_a_common_word_corrupts_nothing(project, model, sandbox, monkeypatch, value):
    monkeypatch.setenv("GEE_SECRET_DB", value)
    project.apply(worker(level="semi-autonomous", credentials={"DB": {"secret": "db"}}))
    model.script(
        call("Write", file_path="a", content=value), call("Write", file_path="b", content="b"), say("Done.")
    )
    project.gee("approve", run(project)["approval"]).expect()
    assert verdicts(project) == ["invalid", "approved"]
    assert "holds a secret's value" in trail(project, "call")[0]["reason"]
    assert not (output_folder(project) / "a").exists()
