"""A Gee whose `hosts` is `all`, with real clients. Every server is one that the test starts on loopback."""

import getpass
import os
import select
import socket
import subprocess
import threading
from contextlib import suppress
from functools import partial

import httpx2
import psutil
import pytest

from reconciler.runtime.context import reach
from reconciler.sandbox.network import proxy
from reconciler.sandbox.network.routes import Router, Unreachable
from tests.runtime.features.triggers.test_exposed import scene  # noqa: F401
from tests.sandbox.test_sandbox import CANARY, backend, canary, limited, outputs  # noqa: F401
from tests.support.activations import run, trail, worker
from tests.support.daemons import tick
from tests.support.model import call, say
from tests.support.programs import require
from tests.support.workspace import Upstream

pytestmark = pytest.mark.usefixtures("sandbox")
both_backends = pytest.mark.usefixtures("backend")

# Maven fetches a parent before it needs any plugin.
POM = """<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
<parent><groupId>sample</groupId><artifactId>parent</artifactId><version>1</version></parent>
<repositories><repository><id>central</id><url>{url}/maven</url></repository></repositories></project>"""
PARENT = """<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>
<groupId>sample</groupId><artifactId>parent</artifactId><version>1</version></project>"""
GRADLE = """repositories {{ maven {{ url = uri('{url}/maven') }} }}
configurations {{ sample }}
dependencies {{ sample 'sample:parent:1@pom' }}
task fetch {{ doLast {{ println configurations.sample.singleFile.name }} }}"""
FETCH = """class Fetch { public static void main(String[] urls) throws Exception {
    for (String url : urls) java.net.URI.create(url).toURL().openStream().transferTo(System.out); } }"""
OWN_SERVER = (
    "echo own >mine; python3 -m http.server 8123 >/dev/null 2>&1 & "
    "until (: >/dev/tcp/127.0.0.1/8123) 2>/dev/null; do sleep 0.1; done"
)


def networked(**spec):
    return worker(runtime={"sandbox": "networked"}, **spec)


class Unlisted:
    """A port on the host's loopback that GEE_PRIVATE_HOSTS does not list."""

    def __init__(self, listener):
        self.listener, self.port = listener, listener.getsockname()[1]

    @property
    def was_reached(self):
        return bool(select.select([self.listener], [], [], 0)[0])


@pytest.fixture
def unlisted():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Unlisted(listener)


@pytest.fixture
def sshd(tmp_path, monkeypatch):
    """Its port and a client's key. Each connection starts `sshd -i`, so nothing else can take the port."""
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin")
    program, folder = require("sshd"), tmp_path / "sshd"
    folder.mkdir()
    for name in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # Root's sshd insists on it.
    command = [program, "-i", "-f", os.devnull, "-h", folder / "host", "-oStrictModes=no"]
    command += [f"-oAuthorizedKeysFile={folder}/client.pub", "-oPasswordAuthentication=no"]

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    subprocess.run(command, stdin=connection, stdout=connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], (folder / "client").read_text()
        listener.shutdown(socket.SHUT_RDWR)


@both_backends
def test_a_setup_fetches_with_pip_npm_git_and_maven(project, model, sites, tmp_path):
    for program in ("npm", "mvn"):
        require(program)
    site = sites()
    site.add_wheel("sample")
    site.add_npm_package("sample")
    site.add_repository(Upstream(tmp_path / "library", {"README": "from the repository\n"}))
    site.put("maven/sample/parent/1/parent-1.pom", PARENT.encode())
    steps = [
        f"python3 -m pip install -q --disable-pip-version-check -i {site.url}/simple -t ~/pip sample",
        f"npm install --prefix ~ --fetch-retries=0 --no-audit --registry {site.url}/npm/ sample",
        f"git clone -q {site.url}/app.git ~/library",
        "mvn -B -q validate",
    ]
    url = Upstream(tmp_path / "upstream", {"pom.xml": POM.format(url=site.url)}).url
    project.apply(worker(repos=[{"url": url, "setup": " && ".join(steps)}]))
    (fetched,) = outputs(
        project,
        model,
        "(cd ~; python3 pip/sample.py; node -e 'require(\"sample\")'; cat library/README; "
        "cd .m2/repository/sample/parent/1 && ls *.pom)",
    )
    assert fetched.splitlines() == [
        "from the index",
        "from the registry",
        "from the repository",
        "parent-1.pom",
    ]
    assert [(entry["host"], entry["allowed"]) for entry in trail(project, "host")] == [("localhost", True)]


def test_gradle_fetches(project, model, sites):
    require("gradle")
    site = sites()
    site.put("maven/sample/parent/1/parent-1.pom", PARENT.encode())
    project.apply(networked(env={"BUILD": GRADLE.format(url=site.url)}))
    (fetched,) = outputs(project, model, 'echo "$BUILD" >build.gradle; gradle -q --no-daemon fetch')
    assert "parent-1.pom" in fetched.splitlines(), fetched


@both_backends
def test_java_reaches_a_permitted_host_with_its_credential_and_its_own_server(project, model, sites):
    require("java")
    site = sites()
    env = {"SOURCE": FETCH, "JAVA_TOOL_OPTIONS": "-Dhttp.agent=kept"}
    project.apply(limited("localhost", bound=["localhost"], env=env))
    java = f'echo "$SOURCE" >Fetch.java; java Fetch.java {site.url}/echo http://localhost:8123/mine'
    _, fetched = outputs(project, model, OWN_SERVER, java)
    assert "User-Agent: kept" in fetched and fetched.endswith("own"), fetched


@both_backends
@pytest.mark.parametrize("bound", [False, True], ids=["tunnelled", "at a host with a credential"])
def test_git_clones_over_ssh(project, model, sshd, unlisted, bound, tmp_path, monkeypatch):
    port, key = sshd
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", f"localhost:{port}")
    path = Upstream(tmp_path / "upstream", {"README": "over ssh"}).path
    credentials = {"TOKEN": {"secret": "api", "hosts": ["localhost"]}} if bound else {}
    project.apply(networked(env={"KEY": key}, credentials=credentials))
    url = f"ssh://{getpass.getuser()}@localhost:{port}{path}"
    own_command = "ssh -q -F /dev/null -i $HOME/.ssh/id_ed25519 -oUserKnownHostsFile=$HOME/.ssh/known_hosts"
    usual, own, refused = outputs(
        project,
        model,
        'umask 077; mkdir ~/.ssh; echo "$KEY" >~/.ssh/id_ed25519; '
        "printf 'StrictHostKeyChecking accept-new\\nLogLevel error\\n' >~/.ssh/config; "
        f"git clone -q {url} first && cat first/README",
        f'GIT_SSH_COMMAND="{own_command}" git clone -q {url} second && cat second/README',
        f"git ls-remote ssh://localhost:{unlisted.port}/app",
    )
    assert usual == own == "over ssh"
    assert f"GEE_PRIVATE_HOSTS lacks localhost:{unlisted.port}" in refused and not unlisted.was_reached


@both_backends
def test_a_port_of_the_hosts_loopback_gets_no_connection(project, model, unlisted):
    project.apply(networked())
    url = f"http://127.0.0.1:{unlisted.port}"
    direct, proxied, _, own = outputs(
        project,
        model,
        f"curl -sS -m 5 {url}",
        f"curl -sS -m 5 --noproxy '' {url}",
        OWN_SERVER,
        "curl -sS http://{0.0.0.0,localhost,127.0.0.1}:8123/mine",
    )
    assert "[exit 7]" in direct and f"GEE_PRIVATE_HOSTS lacks 127.0.0.1:{unlisted.port}" in proxied
    assert own.split().count("own") == 3 and not unlisted.was_reached
    assert "GEE_PRIVATE_HOSTS" in model.requests[0].system
    assert trail(project, "start")[0]["hosts_recorded"]


@both_backends
@pytest.mark.parametrize("flags", ["", "--noproxy ''"], ids=["by itself", "through the proxy"])
def test_a_setup_that_needs_a_private_server_fails_and_names_the_setting(
    project, model, unlisted, flags, tmp_path
):
    url = Upstream(tmp_path / "upstream", {"README": "-"}).url
    setup = f"curl -sSf -m 5 {flags} http://localhost:{unlisted.port}"
    project.apply(worker(repos=[{"url": url, "setup": setup}]))
    assert "GEE_PRIVATE_HOSTS" in run(project, code=2)["reason"] and not unlisted.was_reached


@both_backends
def test_its_own_servers_answer_under_a_name_that_is_listed_and_get_no_credential(project, model, sites):
    site = sites(secure=False)
    project.apply(networked(credentials={"TOKEN": {"secret": "api", "hosts": ["localhost"]}}))
    server = (
        "import socket; s = socket.create_server(('127.0.0.1', 8124)); open('ready', 'w')\n"
        "while c := s.accept()[0]:\n"
        "    c.sendall(b'HTTP/1.0 200 OK\\r\\n\\r\\n%d' % c.recv(9999).count(b'gee-placeholder')); c.close()"
    )
    curl = 'curl -sS -H "Authorization: $TOKEN"'
    _, plain, tunnelled, _ = outputs(
        project,
        model,
        f'python3 -c "{server}" & until [ -e ready ]; do sleep 0.1; done',
        f"{curl} localhost:8124",
        f"{curl} --proxytunnel localhost:8124",
        f"{curl} {site.url}/echo",
    )
    assert plain == tunnelled == "1" and site.seen("authorization") == [CANARY]


@pytest.mark.parametrize("backend", ["srt"], indirect=True)
def test_under_srt_the_machines_other_programs_cannot_use_the_proxy(project, model, sites, backend):  # noqa: F811
    site, answers = sites(secure=False), []
    project.apply(networked())

    def ask_from_outside(_):
        listeners = [found for found in psutil.Process().net_connections("tcp") if found.status == "LISTEN"]
        (port,) = {found.laddr.port for found in listeners} - before
        answers.append(httpx2.get(f"{site.url}/echo", proxy=f"http://127.0.0.1:{port}").status_code)
        return say("Done.")

    model.script(call("Bash", command="true"), ask_from_outside)
    before = {found.laddr.port for found in psutil.Process().net_connections("tcp")}
    run(project)
    assert answers == [407] and site.requests == []


def test_a_star_gives_the_hosts_network_only_to_a_gee_whose_hosts_is_all(project, model, sites, monkeypatch):
    site = sites(secure=False)
    site.put("note", b"reached")
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", "*")
    fetches = f"curl -sS --noproxy '*' {site.url}/note", f"curl -sS --noproxy '' {site.url}/note"
    for gee in (worker(), limited("*")):
        project.apply(gee)
        assert "reached" not in outputs(project, model, *fetches) and site.requests == []
    project.apply(networked())
    assert outputs(project, model, *fetches) == ["reached"] * 2
    assert not trail(project, "start")[-1]["hosts_recorded"]


@both_backends
def test_with_a_star_a_bound_credential_is_still_added(project, model, sites, monkeypatch):
    site = sites()
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", "*")
    project.apply(networked(credentials={"TOKEN": {"secret": "api", "hosts": ["localhost"]}}))
    outputs(project, model, f"""curl -sS --noproxy '' -H "Authorization: $TOKEN" {site.url}/echo""")
    assert site.seen("authorization") == [CANARY]


def test_a_star_does_not_count_for_a_strangers_event(project, model, scene, sites, monkeypatch):  # noqa: F811
    site = sites(secure=False)
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", "*")
    setup = f"curl -s --noproxy '*' {site.url}/echo; curl -s --noproxy '' {site.url}/echo >seen"
    scene.apply(repos=[{"url": scene.shop.url, "setup": setup}])
    model.script(then=say("Done."))
    tick(project)
    scene.open_issue()
    model.script(call("Bash", command="cat seen"), say("Done."))
    site.requests.clear()
    tick(project)
    assert "GEE_PRIVATE_HOSTS lacks" in model.requests[-1].last_result and site.requests == []


def test_six_hundred_hosts_can_be_reached_and_are_recorded(project, model, monkeypatch):
    def route_only(session, route, tunnel):
        raise Unreachable("routed")

    monkeypatch.setattr(reach, "Router", partial(Router, resolver=lambda host: ["93.184.215.14"]))
    monkeypatch.setattr(proxy._Session, "_open", route_only)  # So that nothing connects.
    project.apply(networked())
    assert outputs(project, model, "curl -s 'http://h[1-600].invalid:81' | grep -c routed") == ["600"]
    assert trail(project, "host")[-1]["host"] == "h600.invalid"


def test_a_hundred_and_fifty_downloads_at_once_all_arrive(project, model, sites):
    site = sites(secure=False)
    site.put("file", b"x\n")
    project.apply(networked())
    curl = "curl --no-progress-meter -m 100 -Z --parallel-immediate --parallel-max 150"
    assert outputs(project, model, f"{curl} '{site.url}/file?[1-300]' | grep -c x") == ["300"]


def test_can_i_says_that_a_private_address_needs_the_hosts_consent(project):
    project.apply(networked())
    public = project.gee("can-i", "fixer", "--host", "example.org").out
    assert "through the proxy" in public and "GEE_PRIVATE_HOSTS" not in public
    assert "GEE_PRIVATE_HOSTS" in project.gee("can-i", "fixer", "--host", "10.0.0.1").out
