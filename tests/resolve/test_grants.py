"""Hosts, repos, secrets, models and variables, through the commands."""

import pytest

from tests.support.findings import explained, findings, manifest, the_error, warnings
from tests.support.project import gee, resource, team

SITE = "https://example.com/acme/site"


def permit(group, mode, *items):
    return {"permissions": {group: {"mode": mode, "items": list(items)}}}


def law(guardrails):
    return resource("Guardrail", "law", applies_to="all", **guardrails)


def ann(**spec):
    return gee("ann", **spec)


def gains(project, *documents):
    (entry,) = project.diff(*documents)["authority"]
    return [(one["effect"], one["what"], one["resource"]) for one in entry["reasons"]]


def test_what_is_only_inherited_is_withheld_with_a_note(project):
    server = {"name": "db", "url": "https://db.example", "headers": {"Key": {"secret": "deploy"}}}
    credentials = {"DEPLOY": {"secret": "deploy"}, "READ": {"secret": "read"}}
    denied = {"repos": {"mode": "none"}, "secrets": {"mode": "exclude", "items": ["dep*"]}}
    fleet = (
        ann(extends=["base"]),
        resource("GeeTemplate", "base", mcp_servers=[server]),
        team("red", gees=["ann"], repos=[SITE], credentials=credentials, env={"URL": "${DEPLOY}", "A": "b"}),
    )
    project.apply(*fleet, law({"permissions": denied}), flags=["--strict"])
    found = project.gee("explain", "ann", "-o", "json").json
    assert (found["repos"], found["credentials"], found["env"]) == ([], {"READ": "read"}, {"A": "b"})
    assert not {"repos", "mcp_servers"} & project.read_json("modes/ann/mode.json").keys()
    notes = project.gee("validate", "-o", "json").json["notes"]
    assert len(notes) == 3 and all("Guardrail/law denies it, at manifests/" in one["remedy"] for one in notes)
    assert ("wider", f"repo {SITE}", "Guardrail/law") in gains(project, *fleet, law({}))


@pytest.mark.parametrize(
    ("own", "group", "item", "named"),
    [
        (f"repos: [{SITE}]", "repos", "https://example.com/acme/*", f"repo {SITE}"),
        ("credentials: {A: {secret: prod}}", "secrets", "prod", "secret prod"),
        ("mcp_servers: [{name: a, command: a, env: {A: {secret: prod}}}]", "secrets", "p*", "secret prod"),
        ("model: opus", "models", "claude-opus-*", "model claude-opus-5-5"),
        ("model: claude-opus-5-5", "models", "opus", "model claude-opus-5-5"),
        ("model: claude-opus-5-5-20260101", "models", "opus", "model claude-opus-5-5"),
        ("model_clamp: big", "models", "opus", "model claude-opus-5-5"),
        ("supporting_agents: [{name: a, model: opus}]", "models", "big", "model claude-opus-5-5"),
    ],
)
def test_what_it_declares_itself_is_an_error_that_names_both_lines(project, own, group, item, named):
    project.write("manifests/gee.yaml", manifest(own))
    denial = f"applies_to: all\npermissions:\n  {group}: {{mode: exclude, items: ['{item}']}}"
    project.write("manifests/law.yaml", manifest(denial, "Guardrail", "law"))
    error = the_error(project, resource("Fleet", "acme", models={"big": {"id": "opus"}}))
    assert error.startswith("manifests/gee.yaml:5:")
    assert f"uses the {named}, which Guardrail/law denies at manifests/law.yaml:7" in error


@pytest.mark.parametrize(
    "url",
    [
        "https://EXAMPLE.com:443/acme/Site.git/",
        "git@example.com:acme/site.git",
        "ssh://git@example.com:22/acme/site",
        "https://example.com/other/../acme//%73ite",
    ],
)
def test_no_spelling_of_a_url_gets_round_a_denial(project, url):
    assert "denies" in the_error(project, ann(repos=[url]), law(permit("repos", "exclude", SITE)))
    assert explained(
        project, ann(repos=[url]), law(permit("repos", "only", "example.com/acme/*")), name="ann"
    )


@pytest.mark.parametrize("path", [".evil.test/acme/a", "/acme/../evil/a", "/acme-evil/a", ":8443/acme/a"])
def test_nor_into_a_wildcard(project, path):
    only = permit("repos", "only", "https://example.com/acme/*")
    assert "denies" in the_error(project, ann(repos=[f"https://example.com{path}"]), law(only))


def test_hosts_intersect_and_can_i_says_who_decides(project):
    own = permit("hosts", "only", "PyPI.org.", "*.cdn.example", "b.example")
    project.apply(
        ann(runtime={"sandbox": "unconfined"}, guardrails=own),
        law(permit("hosts", "exclude", "*.eu.cdn.example")),
    )
    assert project.gee("explain", "ann", "-o", "json").json["runtime"]["sandbox"] == "networked"
    for host, denier in {
        **dict.fromkeys(("pypi.org", "PYPI.ORG", "a.b.cdn.example")),
        **dict.fromkeys(("cdn.example", "evilcdn.example", "pypi.org.evil.test"), "Gee/ann"),
        "a.eu.cdn.example": "Guardrail/law",
    }.items():
        answer = project.gee("can-i", "ann", "--host", host, "-o", "json").expect(1 if denier else 0).json
        assert not denier or [one["resource"] for one in answer["sources"]] == [denier]
    assert (
        "denied by Guardrail/law (manifests/" in project.gee("can-i", "ann", "--host", "a.eu.cdn.example").out
    )
    assert "no scheme" in project.gee("can-i", "ann", "--host", "https://pypi.org").expect(2).err
    assert "either a tool or a host" in project.gee("can-i", "ann").expect(2).err


def test_a_sealed_gee_reaches_a_host_only_through_its_setup(project):
    project.apply(ann(), gee("bob", repos=[{"url": SITE, "setup": "make"}]))
    assert "its sandbox is sealed" in project.gee("can-i", "ann", "--host", "a.example").expect(1).out
    assert "only through its repos' setup" in project.gee("can-i", "bob", "--host", "a.example").expect().out


def test_the_review_shows_each_host_and_the_opening_of_every_port(project):
    project.apply(ann(guardrails=permit("hosts", "only", "a.example")))
    project.declare(ann(guardrails=permit("hosts", "only", "a.example", "api.example.com")))
    assert "+ host api.example.com" in project.gee("diff").expect(1).out
    assert [what for _, what, _ in gains(project, ann())] == [
        "every host (had only a.example)",
        "every port, and the host's own network if GEE_PRIVATE_HOSTS is *",
    ]


def test_a_secret_is_bound_to_the_hosts_that_every_scope_allows(project):
    def fleet(*hosts):
        server = {"name": "db", "command": "serve", "env": {"KEY": {"secret": "api"}}}
        own = {"OWN": {"secret": "api"}, "TOKEN": {"secret": "other"}}
        bound = {"TOKEN": {"secret": "api", **({"hosts": list(hosts)} if hosts else {})}}
        return (
            ann(credentials=own, mcp_servers=[server], guardrails=permit("hosts", "only", "*")),
            team("red", gees=["ann"], credentials=bound),
            resource("Fleet", "acme", credentials={"TOKEN": {"secret": "api", "hosts": ["*.example"]}}),
        )

    project.apply(*fleet("a.example", "b.test"))
    assert project.gee("explain", "ann", "-o", "json").json["credential_hosts"] == {"OWN": ["a.example"]}
    assert "secret api, only for a.example" in project.gee("explain", "ann").out
    assert gains(project, *fleet()) == [
        ("wider", "credential OWN (secret api) sent to *.example", "Team/red"),
        (
            "wider",
            "MCP server db: env KEY secret api, only for a.example -> secret api, only for *.example",
            "Team/red",
        ),
    ]


def test_env_resolves_like_credentials(project):
    scopes = (
        team("red", gees=["ann"], env={"A": "team", "B": "team"}),
        resource("Fleet", "f", env=dict.fromkeys("ABC", 1)),
    )
    found = explained(project, ann(env={"A": "own"}), *scopes, name="ann")
    assert found["env"] == {"A": "own", "B": "team", "C": "1"}
    assert found["sources"]["/env/C"][0]["resource"] == "Fleet/f"
    assert "disagree on B" in the_error(
        project, ann(env={"A": "own"}), *scopes, team("b", gees=["ann"], env={"B": "x"})
    )


NOT_ACME = "{mode: exclude, items: [example.com/acme]}"
BOUND = "credentials: {A: {secret: a, hosts: [a.example]}}"
REMOTE = "mcp_servers: [{name: a, url: 'https://b.example', %s}]"


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        *(
            (f"env: {{{name}: x}}", "may not set")
            for name in ("PATH", "HOME", "BASH_ENV", "LD_PRELOAD", "GIT_DIR")
        ),
        *((f"env: {{{name}: x}}", "may not set") for name in ("HTTPS_PROXY", "http_proxy", "NO_PROXY")),
        ("env: {A: x}\ncredentials: {A: {secret: a}}", "both from `env` and from `credentials`"),
        (BOUND + "\nruntime: {sandbox: unconfined}", "has no proxy"),
        *(
            (
                f"guardrails: {{permissions: {{hosts: {{mode: only, items: ['{host}']}}}}}}",
                "no scheme, port or path",
            )
            for host in ("https://a.example", "a.example:443", "a.example/b", "a b", ".example")
        ),
        ("guardrails: {permissions: {hosts: [a.example]}}", "write {mode: only"),
        ("guardrails: {call_rules: [{matching: [a]}]}", "either `ask` or `deny`"),
        ("guardrails: {call_rules: [{ask: [Bash], deny: [Read]}]}", "either `ask` or `deny`"),
        ("guardrails: {call_rules: [{ask: [Bash], excpet: [a]}]}", "did you mean 'except'"),
        ("mcp_servers: [{name: a}]", "either a `command` or a `url`"),
        (REMOTE % "args: [a]", "go with a `command`"),
        (REMOTE % "headers: {Key: {secret: a, hosts: [a.example]}}", "bound to other hosts"),
        ("mcp_servers: [{name: a, url: 'https://u:p@b.example'}]", "holds a credential"),
        ("mcp_servers: [{name: a, url: b.example}]", "not a server's URL"),
    ],
)
def test_errors(project, spec, said):
    project.write("manifests/gee.yaml", manifest(spec))
    assert said in the_error(project)


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("guardrails: {permissions: {hosts: {mode: exclude, items: ['api.*']}}}", "no wildcard"),
        ("guardrails: {permissions: {hosts: {mode: exclude, items: ['*example.com']}}}", "no wildcard"),
        ("guardrails: {permissions: {repos: {mode: exclude, items: [acme/site]}}}", "not a repository's URL"),
        ("guardrails: {permissions: {secrets: {mode: exclude, items: [PROD_DB]}}}", "'prod-db'"),
        ("guardrails: {permissions: {models: {mode: exclude, items: ['opus*']}}}", "claude-opus-*"),
        ("guardrails: {call_rules: [{deny: [bash]}]}", "did you mean 'Bash'"),
        ("guardrails: {call_rules: [{deny: [Bash], matching: ['curl * | sh']}]}", "each simple command"),
        ("guardrails: {call_rules: [{deny: [Bash], matching: ['git push:*']}]}", "write 'git push *'"),
        ("guardrails: {call_rules: [{deny: [Write], matching: ['../a']}]}", "top of the repository"),
        ("guardrails: {call_rules: [{deny: [SendMessage], matching: [a]}]}", "add `argument: NAME`"),
        (
            "guardrails: {call_rules: [{deny: [Bash], argument: a, matching: [a]}]}",
            "no use of its `argument`",
        ),
        ("guardrails: {call_rules: [{deny: [Bash], matching: ['A=1 make *']}]}", "leave the assignment out"),
        (
            f"repos: [{SITE}]\nguardrails: {{permissions: {{repos: {NOT_ACME}}}}}",
            "acme/*",
        ),
        (BOUND + "\nguardrails: {permissions: {hosts: {mode: none}}}", "cannot use A"),
        ("env: {A: '${HOME}/a'}", "does not get A"),
        (
            REMOTE % "headers: {}" + "\nguardrails: {permissions: {hosts: {mode: none}}}",
            "may not reach b.example",
        ),
    ],
)
def test_warnings(project, spec, said):
    project.write("manifests/gee.yaml", manifest(spec))
    (warning,) = warnings(project)
    assert said in warning


def test_call_rules_add_up_across_templates_and_overlays_and_none_can_be_removed(project):
    def rules(*tools):
        return {"call_rules": [{"ask": [tool]} for tool in tools]}

    project.declare(
        ann(extends=["base"], guardrails=rules("Bash")),
        resource("GeeTemplate", "base", guardrails=rules("Git")),
    )
    project.declare(ann(guardrails=rules("Read", "Bash")), path="prod/ann.yaml")
    found = explained(project, name="ann", flags=["--overlay", "prod"])
    assert found["guardrails"]["call_rules"] == rules("Bash", "Git", "Read")["call_rules"]
    assert found["sources"]["/guardrails/call_rules/ask Read"][0]["file"] == "prod/ann.yaml"
    project.declare(ann(guardrails={"call_rules": {"$unset": True}}), path="prod/ann.yaml")
    assert "cannot remove" in findings(project, flags=["--overlay", "prod"])[0]


def test_gee_code_gets_the_nearest_tighter_files_and_import_reads_the_new_fields(project, tmp_path):
    guardrails = permit("hosts", "only", "a.example") | {
        "call_rules": [{"ask": ["Bash"], "except": ["ls *"]}, {"deny": ["Write"], "matching": ["db/**"]}],
        "resource_limits": {"max_memory_mb": 512},
    }
    server = {"name": "db", "url": "https://a.example/mcp", "headers": {"Authorization": {"secret": "db"}}}
    project.apply(
        ann(autonomous={"level": "autonomous"}, guardrails=guardrails, mcp_servers=[server]), gee("bob")
    )
    assert project.read_json("modes/ann/mode.json")["autonomous"]["level"] == "semi-autonomous"
    assert project.read_json("modes/ann/guardrails.json")["permissions"]["tools"] == {
        "mode": "exclude",
        "items": ["Write"],
    }
    assert list(project.read_json("modes/bob/guardrails.json")["permissions"]) == [
        "tools",
        "skills",
        "agents",
        "mcp_servers",
    ]
    (project.home / ".reconciler").rename(tmp_path / "forgotten")
    project.gee("import", "--to", "imported").expect()
    (spec,) = [one["spec"] for one in project.gee("get", "gee", "ann", "-f", "imported", "-o", "json").json]
    assert spec["mcp_servers"] == [server] and spec["guardrails"]["call_rules"] == guardrails["call_rules"]
    assert spec["guardrails"]["permissions"]["hosts"] == guardrails["permissions"]["hosts"]
