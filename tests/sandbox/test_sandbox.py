"""Real programs in a real sandbox, behind the proxy. Every server is one that the test starts on loopback."""

from base64 import b64encode

import pytest

from reconciler.sandbox.backends import BACKENDS
from tests.support.activations import output_folder, run, trail, worker
from tests.support.model import call, say
from tests.support.programs import require
from tests.support.project import resource
from tests.support.sandboxes import use_backend
from tests.support.workspace import Upstream

pytestmark = pytest.mark.usefixtures("sandbox")
CANARY = "canary-7f3e9b2a51d04c68"


@pytest.fixture(params=BACKENDS)
def backend(request, monkeypatch):
    return use_backend(request.param, monkeypatch)


@pytest.fixture(autouse=True)
def canary(monkeypatch):
    monkeypatch.setenv("GEE_SECRET_API", CANARY)


def only(*hosts):
    return {"permissions": {"hosts": {"mode": "only", "items": list(hosts)}}}


def limited(*hosts, bound=None, sandbox="networked", **spec):
    credentials = {"TOKEN": {"secret": "api", "hosts": bound}} if bound else {}
    return worker(runtime={"sandbox": sandbox}, guardrails=only(*hosts), credentials=credentials, **spec)


def outputs(project, model, *commands):
    model.script(*(call("Bash", command=command) for command in commands), say("Done."))
    assert run(project)["status"] == "done"
    return [result["content"] for result in model.requests[-1].results]


def hosts_in_the_trail(project):
    return [(entry["host"], entry["allowed"]) for entry in trail(project, "host")]


@pytest.mark.parametrize("bound", [None, ["localhost"]], ids=["tunnelled", "with a credential"])
def test_pip_npm_git_and_curl_fetch_over_https(project, model, sites, backend, bound, tmp_path):
    for program in ("npm", "curl"):
        require(program)
    site = sites()
    site.add_wheel("sample")
    site.add_npm_package("sample")
    site.add_repository(Upstream(tmp_path / "upstream", {"README": "from the repository"}))
    site.put("note", b"from the site")
    signed_in = f"https://user:${{TOKEN}}@{site.place}/private" if bound else site.url
    project.apply(limited("localhost", bound=bound, env={"PIP_INDEX_URL": f"{signed_in}/simple"}))
    login = f"--//{site.place}/:_authToken=$TOKEN" if bound else ""
    assert outputs(
        project,
        model,
        "python3 -m pip install -q --disable-pip-version-check -t . sample 2>/dev/null; python3 sample.py",
        f"npm install --fetch-retries=0 --loglevel=error --no-audit --no-update-notifier "
        f"--registry {site.url}/npm/ {login} "
        "sample >/dev/null && node -e 'require(\"sample\")'",
        f"git clone -q {signed_in}/app.git && cat app/README",
        f"curl -sSf {signed_in}/note",
    ) == ["from the index", "from the registry", "from the repository", "from the site"]
    basic = "Basic " + b64encode(f"user:{CANARY}".encode()).decode()
    assert set(site.seen("authorization")) - {None} == ({basic, f"Bearer {CANARY}"} if bound else set())
    assert hosts_in_the_trail(project) == [("localhost", True)]


def test_a_host_that_is_not_listed_gets_a_403_and_there_is_no_other_way(project, model, sites, backend):
    secure, plain = sites("127.0.0.1"), sites("127.0.0.1", secure=False)
    project.apply(limited("*"), resource("Guardrail", "egress", applies_to="all", **only("localhost")))
    tunnel, request, direct, socks, own = outputs(
        project,
        model,
        f"curl -sS {secure.url}/echo",
        f"curl -si {plain.url}/echo",
        f"curl -sS --noproxy '*' {plain.url}/echo",
        f'curl -sS -m 2 -x "${{FTP_PROXY:-socks5h://127.0.0.1:3128}}" {plain.url}/echo',
        "python3 -m http.server -b 127.0.0.1 8123 >/dev/null 2>&1 & "
        "curl -s --retry 9 --retry-connrefused -o /dev/null -w '%{http_code}' localhost:8123",
    )
    why = "`permissions.hosts` of Guardrail/egress does not permit 127.0.0.1"
    assert "403" in tunnel and why in tunnel
    assert request.startswith("HTTP/1.1 403 ") and f"\ngee refused this: {why}" in request
    assert "[exit 7]" in direct and "[exit" in socks and own == "200"
    assert secure.requests == plain.requests == []
    assert hosts_in_the_trail(project) == [("127.0.0.1", False)]


def test_a_listed_name_stays_closed_while_its_address_is_private(project, model, sites, monkeypatch):
    site = sites(secure=False)
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", f"localhost:{site.server_port + 1}")
    project.apply(limited("localhost"))
    assert "GEE_PRIVATE_HOSTS lacks" in outputs(project, model, f"curl -s {site.url}/echo")[0]
    assert site.requests == []


def test_a_credential_reaches_its_own_host_and_is_nowhere_in_the_sandbox(project, model, sites, backend):
    own, other = sites(), sites("127.0.0.1")
    project.apply(limited("localhost", "127.0.0.1", bound=["localhost"], env={"COPY": "is ${TOKEN}"}))
    curl = 'curl -sS -H "Authorization: Bearer $TOKEN"'
    outputs(
        project,
        model,
        f"{curl} -i {own.url}/echo >echoed",
        f"{curl} --location-trusted '{own.url}/redirect?to={other.url}/echo' >redirected",
        f"{curl} -H 'Host: {other.place}' {own.url}/echo >fronted",
        f"{curl} -X TRACE {own.url}/echo >traced",
        f'curl -sS -d "$TOKEN" "{own.url}/echo?$TOKEN" >posted',
        # Saved, since a tool's result would have it masked.
        "(env; cat /proc/*/environ /proc/*/cmdline /tmp/*; grep -r '' ~/..) >found 2>&1; true",
    )
    assert own.seen("authorization")[:2] == [f"Bearer {CANARY}"] * 2
    assert CANARY not in str([(path, dict(headers)) for path, headers in own.requests[2:] + other.requests])
    assert other.seen("authorization")[0].startswith("Bearer gee-placeholder-")
    saved = {file.name: file.read_bytes() for file in output_folder(project).iterdir()}
    assert b"COPY=is gee-placeholder-" in saved["found"] and b"PRIVATE KEY" not in saved["found"]
    assert b"Authorization: Bearer ****" in saved["echoed"] and b"named another host" in saved["fronted"]
    for file in project.home.rglob("*"):
        assert not file.is_file() or CANARY.encode() not in file.read_bytes(), file
    assert all(CANARY not in request.text for request in model.requests)


def test_a_sealed_gees_setup_is_held_to_its_hosts(project, model, sites, backend, tmp_path):
    index, other = sites(), sites("127.0.0.1")
    index.put("package", b"installed")
    url = Upstream(tmp_path / "upstream", {"README": "-"}).url

    def declare(site):
        repo = {"url": url, "setup": f"curl -sSf {site.url}/package >~/package"}
        project.apply(limited("localhost", sandbox="sealed", repos=[repo]))

    declare(index)
    installed, later = outputs(project, model, "cat ~/package", f"curl -sS {index.url}/package")
    assert installed == "installed" and "[exit" in later and len(index.requests) == 1
    declare(other)
    assert "does not permit 127.0.0.1" in run(project, code=2)["reason"]
    assert other.requests == []


def test_if_the_proxy_cannot_start_there_is_no_network(project, model, sites, monkeypatch):
    site = sites(secure=False)
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", "localhost")
    project.apply(limited("localhost"))
    assert "[exit 7]" in outputs(project, model, f"curl -sS {site.url}/echo")[0]
    assert site.requests == [] and "has no network" in model.requests[0].system
    assert "the proxy cannot start" in project.gee("status", "fixer").out
    assert "which is not NAME:PORT" in project.gee("doctor").out


def test_a_host_that_an_apply_takes_away_closes_at_the_next_call(project, model, sites):
    site = sites()
    project.apply(limited("localhost"))
    fetch = call("Bash", command=f"curl -sS {site.url}/echo")

    def tighten(_):
        project.declare(limited("example.com"))
        project.process("apply").expect()
        return fetch

    model.script(fetch, tighten, say("Done."))
    run(project)
    assert len(site.requests) == 1 and hosts_in_the_trail(project) == [
        ("localhost", True),
        ("localhost", False),
    ]


@pytest.mark.parametrize(
    ("before", "after", "gets_it_at_first"),
    [
        (["localhost", "example.com"], ["example.com"], True),
        (["example.com"], ["localhost", "example.com"], False),
    ],
    ids=["narrowed", "widened"],
)
def test_a_credential_goes_only_where_both_the_first_and_the_latest_revision_send_it(
    project, model, sites, before, after, gets_it_at_first
):
    site = sites()
    project.apply(limited("localhost", "example.com", bound=before))
    fetch = call("Bash", command=f'curl -sS -H "Authorization: $TOKEN" {site.url}/echo')

    def change(_):
        project.declare(limited("localhost", "example.com", bound=after))
        project.process("apply").expect()
        return fetch

    model.script(fetch, change, say("Done."))
    run(project)
    first, second = site.seen("authorization")
    assert (first == CANARY) == gets_it_at_first and second.startswith("gee-placeholder-")


@pytest.mark.parametrize("backend", ["srt"], indirect=True)
def test_under_srt_the_hosts_own_list_of_domains_binds_too(project, model, sites, backend, monkeypatch):
    listed, other = sites(), sites("127.0.0.1")
    monkeypatch.setenv("GEE_SANDBOX_DOMAINS", "localhost")
    project.apply(limited("*"))
    _, refused = outputs(project, model, f"curl -sS {listed.url}/echo", f"curl -sS {other.url}/echo")
    assert "GEE_SANDBOX_DOMAINS does not list 127.0.0.1" in refused
    assert (len(listed.requests), other.requests) == (1, [])
