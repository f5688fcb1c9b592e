"""Gees whose toolchain is an image, from a real registry on loopback."""

import base64
import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from reconciler.diagnostics import GeeError
from reconciler.resources.images import ImageName
from reconciler.runtime.context import control
from reconciler.sandbox.images import pulling
from reconciler.sandbox.images.pulling import ARCHITECTURE, Pull
from reconciler.sandbox.images.store import ImageStore
from reconciler.sandbox.network import proxy
from tests.support.activations import run, trail, worker
from tests.support.gitea import shared_gitea
from tests.support.images import (
    DISTRIBUTIONS_ENV,
    LOGIN,
    Registry,
    bare,
    compressed,
    digest_of,
    distribution,
    layer,
    link,
    pulled,
    shared_registry,
)
from tests.support.model import by_turn, call, say
from tests.support.programs import require
from tests.support.project import GEE, Project, limits, resource
from tests.support.pulls import propose
from tests.support.sandboxes import plant
from tests.support.workspace import Bench, Upstream

DONE = say("Done.")


@pytest.fixture
def registry():
    return shared_registry()


def kept(home):
    return sorted(path.name[:64] + path.suffix for path in home.glob(".reconciler/images/*") if path.is_dir())


def doctors_finding(project, *flags):
    (found,) = (each for each in project.gee("doctor", "-o", "json", *flags).json if "image " in each["name"])
    return f"{found['status']}: {found['detail']}; {found['remedy']}"


def as_an_ordinary_account(folder):
    """The command and the options that run gee as one, and that account."""
    if os.geteuid():
        return GEE, {}, pwd.getpwuid(os.geteuid())
    nobody = pwd.getpwnam("nobody")
    options = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    probe = ["env", sys.executable, "-c", "import reconciler.api"]
    if subprocess.run(probe, cwd="/", capture_output=True, **options).returncode:
        # Only root can reach this checkout or its Python. This is root under another number, with no powers.
        disguise = ["--user", f"--map-user={nobody.pw_uid}", f"--map-group={nobody.pw_gid}"]
        return [require("unshare"), *disguise, *GEE], {}, nobody
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return GEE, options, nobody


@pytest.mark.parametrize("account", ["root", "ordinary"])
def test_a_gee_runs_a_program_that_only_its_image_has_and_opens_a_pull_request(registry, model, account):
    if account == "root" and os.geteuid():
        pytest.skip("the tests do not run as root")
    gitea = shared_gitea()
    bot, repo = gitea.user("bot"), gitea.repo({"app.py": "41\n"})
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        as_root = GEE, {}, pwd.getpwuid(0)
        gee, options, user = as_an_ordinary_account(folder) if account == "ordinary" else as_root
        repos = [{"url": repo.url, "setup": "answer >~/from-setup", "image": registry.push(bare())}]
        Project(folder, folder / "home").declare(worker(repos=repos, autonomous={"pr_workflow": "full"}))
        env = {"PATH": os.defpath, "HOME": name, "GEE_HOME": f"{name}/home", **model.env, **bot.env}
        probe = (
            "answer >app.py; cat ~/from-setup; id -u; id -un; echo $FROM_THE_IMAGE [$GOPATH]; ls /usr /root"
        )
        model.script(
            call("Bash", command=probe),
            call("Git", command="commit", args="-a", message="Answer"),
            call("Bash", command="python3 -V || echo >/usr/bin/new || git log -1 --format=%s"),
            propose(),
            DONE,
        )
        for command in (["apply"], ["run", "fixer"]):
            done = subprocess.run(
                [*gee, *command], cwd=folder, env=env, capture_output=True, text=True, **options
            )
            assert done.returncode == 0, done.stderr
    probed, _, refused, _ = (result["content"] for result in model.requests[-1].results)
    expected = ["42", str(user.pw_uid), user.pw_name, "yes", "[]", "/root:", "kept", "/usr:", "bin"]
    assert probed.split() == expected and (user.pw_uid == 0) == (account == "root")
    assert "python3: command not found" in refused and "Read-only" in refused and refused.endswith("Answer")
    (pull,) = repo.pulls()
    assert repo.read("app.py", pull["head"]["ref"]) == "42\n"
    assert all(step in done.stderr for step in ("image: pulling 127.0.0.1", "unpacking", "is ready"))


def test_a_distributions_image_works_with_setup_the_proxy_and_a_credential(registry, model, sites):
    site, secret = sites(), "canary-5c1f07b2e9d84a36"
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        site.add_repository(Upstream(site.folder / "library", {"lib.py": "from the site\n"}))
        gitea = shared_gitea()
        bot, repo = gitea.user("bot"), gitea.repo({"app.py": "41\n"})
        gee, options, user = as_an_ordinary_account(folder)
        fetch = f'curl -sSf -o /dev/null -w "%{{http_code}}" -H "Authorization: $TOKEN" {site.url}/echo'
        repos = [{"url": repo.url, "setup": f"{fetch} >~/fetched; git clone -q {site.url}/app.git ~/library"}]
        image = registry.push(*distribution(), env=DISTRIBUTIONS_ENV, docker=True)
        spec = {"repos": repos, "credentials": {"TOKEN": {"secret": "api", "hosts": ["localhost"]}}}
        project = Project(folder, folder / "home")
        project.declare(worker(runtime={"image": image, "sandbox": "networked"}, **spec))
        env = {"PATH": os.defpath, "HOME": name, "GEE_HOME": f"{name}/home", **model.env, **bot.env}
        env |= {"GEE_SECRET_API": secret, "GEE_PRIVATE_HOSTS": site.place}
        env["SSL_CERT_FILE"] = shutil.copy(os.environ["SSL_CERT_FILE"], folder)
        probes = {
            "cat ~/fetched ~/library/lib.py": "200from the site",
            fetch: "200",
            "cat /etc/os-release /etc/alternatives/pager.txt /etc/motd 2>/dev/null; true": "ID=tiny\nID=tiny",
            "ls /var/cache/apt; same-as-ls /opt": "new\ntool",
            "id -un; echo $LANG; command -v ls": f"{user.pw_name}\nC.UTF-8\n/usr/bin/ls",
            "id -un 4321": "node",
            "echo 42 >app.py; git commit -qam Answer; git log -1 --format=%s": "Answer",
            "echo kept >/tmp/a; echo too >/var/tmp/a; cat /tmp/a /var/tmp/a": "kept\ntoo",
        }
        model.script(*(call("Bash", command=probe) for probe in probes), DONE)

        def succeeds(*command):
            done = subprocess.run([*gee, *command], cwd=folder, env=env, capture_output=True, **options)
            assert done.returncode == 0, done.stderr.decode()

        succeeds("apply")
        succeeds("run", "fixer")
        assert [result["content"] for result in model.requests[-1].results] == list(probes.values())
        assert site.seen("authorization").count(secret) == 2
        project.declare(worker())
        succeeds("apply")
        succeeds("tick")
        assert kept(project.home) == []


@pytest.mark.parametrize("has_its_own", [False, True])
def test_an_image_with_no_certificate_authorities_gets_the_hosts(
    project, model, registry, sites, monkeypatch, has_its_own
):
    site, trusted = sites(), Path(os.environ["SSL_CERT_FILE"]).read_bytes()
    site.add_repository(Upstream(site.folder / "library", {"lib.py": "from the site"}))
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setattr(proxy, "host_roots", lambda environ: trusted)
    own = {"etc/ssl/cert.pem": link("/etc/own.pem"), "etc/own.pem": ""} if has_its_own else {"a": ""}
    project.apply(worker(runtime={"image": registry.push(bare(), layer(own)), "sandbox": "networked"}))
    clone = f"git clone -q {site.url}/app.git && cat app/lib.py"
    model.script(call("Bash", command="echo [$SSL_CERT_FILE]" if has_its_own else clone), DONE)
    run(project)
    assert model.requests[-1].last_result == ("[]" if has_its_own else "from the site")


def test_links_that_lead_outside_an_image_expose_nothing_of_the_host(registry, tmp_path):
    bench, outside = Bench(tmp_path), tmp_path / "outside"
    secret = plant(outside / "secret")
    plant(outside / "passwd")
    links = {
        "absolute": link(outside),
        "file": link(secret),
        "relative": link("../" * 30 + str(outside)[1:]),
        "usr/share/deep": link(secret),
        "old": link(f"/oldroot{outside}"),  # Where bubblewrap has the host while it mounts.
        "parent": link(".."),
        "pipe": link("", tarfile.FIFOTYPE),
        **{place: link(f"/oldroot{outside}") for place in ("var", "tmp", "proc", "dev", ".gee")},
        "etc": link(outside),
    }
    through_links = {"absolute/planted": "x", "relative/planted": "x", "../../../planted": "x"}
    name = registry.push(bare(), layer(links), layer(through_links))
    with pulled(bench.environ, name) as bench.image, bench.open() as hands:
        assert hands.sh("answer") == "42"
        paths = [f"/{name}{inner}" for name in links for inner in ("", "/secret")]
        assert "private" not in hands.sh(f"cat {' '.join(paths)} /etc/passwd /parent/image.json 2>&1; true")
        assert "private" not in hands("Read", file_path="/file").text
        hands.error("Bash", command="cat /parent/image.json")
        assert not (bench.image.root / "pipe").exists()
        assert (bench.image.root / "opt/tools/bin/answer").stat().st_mode & 0o7777 == 0o755
    assert {file.name: file.read_text() for file in outside.iterdir()} == {
        "secret": "private",
        "passwd": "private",
    }
    assert not list(registry.folder.glob("planted")) + list(registry.folder.glob(".reconciler/planted"))


def test_the_hosts_git_fetches_submodules_in_an_image_that_has_none(registry, tmp_path):
    bench = Bench(tmp_path)
    inner = Upstream(tmp_path / "inner", {"lib.py": "inner"})
    bench.upstream.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", inner.url, "lib")
    bench.upstream.commit({})
    bench.environ["GEE_SANDBOX_READ"] = inner.url
    repos = [
        {"url": bench.upstream.url, "setup": "git -c protocol.file.allow=always submodule update --init"}
    ]
    with pulled(bench.environ, registry.push(bare())) as bench.image, bench.open(repos=repos) as hands:
        assert hands.sh("cat lib/lib.py") == "inner"


def test_an_image_is_pulled_once_and_removed_when_nothing_uses_it(project, model, registry, upstream):
    def use(image):
        repos = [{"url": upstream.url, "setup": "answer >~/built || echo host >~/built"}]
        project.apply(worker(repos=repos, runtime={"image": image}))
        model.script(call("Bash", command="cat ~/built"), DONE)
        run(project)
        return model.requests[-1].last_result

    newer = registry.push(bare(), layer({"opt/tools/bin/answer": "#!/bin/sh\necho 43"}), docker=True)
    first = registry.push_index(s390x=newer, **{ARCHITECTURE: registry.push(bare())})
    project.apply(worker(runtime={"image": first}))
    assert doctors_finding(project).startswith("ok: not pulled yet; skopeo and umoci")
    assert "its registry has it, as 1 MB" in doctors_finding(project, "--online")
    assert use(first) == use(first.replace("/tools@", "/renamed@")) == "42"
    assert len([step for step in trail(project, "image") if "pulling" in step["summary"]]) == 1
    assert doctors_finding(project).startswith("ok: pulled; 2 MB")
    project.gee("backup", "backup.tar.gz").expect()
    with tarfile.open("backup.tar.gz") as backup:
        assert not any("images" in name for name in backup.getnames())

    with ImageStore(project.home).use(Pull(ImageName.parse(first), os.environ)):
        assert use(newer) == "43"
        assert kept(project.home) == sorted([first[-64:], newer[-64:]])
    project.gee("tick").expect()
    assert kept(project.home) == [newer[-64:]]
    assert use(None) == "host" and kept(project.home) == []


def test_written_tests_run_in_the_repos_image(project, model, registry, upstream):
    givens = {"real": {"message": "Go"}, "made-up": {"message": "Go", "files": {"a": "a"}}}
    tests = [
        resource("Test", name, gee="fixer", given=givens[name], expect=[{"says": "*"}]) for name in givens
    ]
    project.declare(worker(repos=[{"url": upstream.url, "image": registry.push(bare())}]), *tests)
    model.script(then=by_turn(call("Bash", command="answer"), DONE))
    project.gee("test").expect()
    answers = [request.last_result for request in model.requests if request.results]
    assert len(answers) >= 2 and set(answers) == {"42"}


def damaged(registry, monkeypatch):
    """With other bytes that still unpack."""
    promised = layer({"file": "as it was pushed"})
    name = registry.push(bare(), promised)
    stored = registry.stored(digest_of(compressed(promised)))
    data = stored.read_bytes()
    stored.write_bytes(data[:4] + b"\1" + data[5:])
    return name


def swapped(registry, monkeypatch):
    name, other = (registry.push(bare(), env=[f"WHICH={which}"]) for which in (1, 2))
    shutil.copy(registry.stored(other[-64:]), registry.stored(name[-64:]))
    return name


def too_large(registry, monkeypatch, most="1"):
    monkeypatch.setenv("GEE_MAX_IMAGE_MB", most)
    return registry.push(bare(), layer({"zeros": "0" * 6_000_000}))


def no_room(registry, monkeypatch):
    monkeypatch.setenv("GEE_MIN_FREE_MB", str(2 * shutil.disk_usage(registry.folder).free // 10**6))
    return registry.push(bare())


def no_tools(registry, monkeypatch):
    monkeypatch.setattr(pulling, "_TOOLS", ("skopeo", "absent-umoci"))
    return registry.push(bare())


def away(registry, monkeypatch):
    with closing(Registry()) as stopped:
        return stopped.push(bare())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (away, "its registry is out of reach"),
        (lambda registry, _: f"{registry.host}/tools@sha256:{'0' * 64}", "is not in its registry"),
        (damaged, "is damaged at its registry"),
        (swapped, "is damaged at its registry"),
        (too_large, "larger than the 1 MB"),
        (lambda *given: too_large(*given, most="5"), "larger than the 5 MB"),
        (no_room, "does not fit on the home's disk"),
        (no_tools, "needs absent-umoci"),
        (lambda registry, _: registry.push(bare(), architecture="mips"), "is for linux/mips"),
        (lambda registry, _: registry.push(layer({"bin/sh": link(shutil.which("sh"))})), "has no /bin/sh"),
    ],
    ids=[
        "away",
        "unknown",
        "damaged",
        "swapped",
        "large",
        "unpacks-large",
        "no-room",
        "no-tools",
        "foreign",
        "no-shell",
    ],
)
def test_a_pull_that_fails_says_why_and_leaves_nothing(project, model, registry, monkeypatch, make, message):
    project.apply(worker(runtime={"image": make(registry, monkeypatch)}))
    ended = run(project, code=2)
    assert ended["status"] == "failed" and message in ended["reason"]
    assert message in project.gee("status", "fixer", "-o", "json").out
    assert (kept(project.home), model.requests) == ([], [])


def test_a_disk_that_fills_during_a_pull_leaves_nothing(registry, tmp_path):
    name = registry.push(bare(), layer({"zeros": "0" * 6_000_000}))
    script = """
import os, sys
from pathlib import Path
from types import SimpleNamespace
from reconciler.resources.images import ImageName
from reconciler.sandbox.images.store import ImageStore, Pull
try:
    ImageStore(Path(sys.argv[1])).use(Pull(ImageName.parse(sys.argv[2]), os.environ)).__enter__()
finally:
    print([path.suffix for path in Path(sys.argv[1]).glob(".reconciler/images/*")])
"""
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "500000", "--tmpfs", tmp_path]
    done = subprocess.run(
        [*small_disk, sys.executable, "-c", script, tmp_path, name], capture_output=True, text=True
    )
    assert done.stdout == "['.lock']\n" and "does not fit on the home's disk: " in done.stderr


def test_a_private_registry_takes_the_accounts_login(registry, tmp_path):
    with closing(Registry(private=True)) as private:
        pull = Pull(
            ImageName.parse(private.push(bare())), {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        )
        with pytest.raises(GeeError, match=f"skopeo login {private.host}"):
            pull.manifest()
        login = {"auth": base64.b64encode(":".join(LOGIN).encode()).decode()}
        plant(tmp_path / ".docker/config.json", json.dumps({"auths": {private.host: login}}))
        with ImageStore(tmp_path).use(pull) as image:
            assert image.which("answer") == "/opt/tools/bin/answer"


def test_activations_share_one_pull_which_replaces_what_a_kill_left(registry, tmp_path):
    name, said = ImageName.parse(registry.push(bare())), []
    plant(tmp_path / f".reconciler/images/{name.digest[7:]}-{ARCHITECTURE}.partial/rootfs/half")

    def use(_):
        with ImageStore(tmp_path).use(Pull(name, os.environ, report=said.append)) as image:
            return (image.root / "half").exists(), image.has_program("/bin/sh")

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(use, range(3))) == {(False, True)}
    assert [line.split()[0] for line in said].count("pulling") == 1 and kept(tmp_path) == [name.digest[7:]]


def test_a_long_pull_shows_its_progress_and_can_be_cancelled(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(pulling, "PROGRESS_SECONDS", 0)
    said = []
    with socket.create_server(("127.0.0.1", 0)) as silent:
        name = ImageName(f"127.0.0.1:{silent.getsockname()[1]}", "tools", digest_of(b""))
        monkeypatch.setattr(Pull, "manifest", lambda _: pulling.Manifest(name.digest, 7_000_000))

        def check():
            if len(said) > 1:
                raise GeeError("cancelled")

        with (
            pytest.raises(GeeError, match="cancelled"),
            ImageStore(tmp_path).use(Pull(name, os.environ, check, said.append)),
        ):
            pass
    assert said[1] == "fetched 0 of 7 MB" and kept(tmp_path) == []


def test_a_pull_may_take_longer_than_an_activation_may(project, model, registry, monkeypatch):
    real_time, unpack, ahead = time.monotonic, Pull._unpack, []

    def unpack_for_an_hour(pull, folder):
        unpack(pull, folder)
        ahead.append(3600)
        pull.check()

    monkeypatch.setattr(control, "time", SimpleNamespace(monotonic=lambda: real_time() + sum(ahead)))
    monkeypatch.setattr(Pull, "_unpack", unpack_for_an_hour)
    runtime = {"image": registry.push(bare())}
    project.apply(worker(runtime=runtime, guardrails=limits(max_seconds_per_activation=600)))
    model.script(call("Bash", command="answer"), DONE)
    assert run(project)["status"] == "done" and model.requests[-1].last_result == "42" and ahead


def test_a_pull_that_stalls_is_given_up(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(pulling, "STALLED_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        name = ImageName(f"127.0.0.1:{silent.getsockname()[1]}", "tools", digest_of(b""))
        monkeypatch.setattr(Pull, "manifest", lambda _: pulling.Manifest(name.digest, 7_000_000))
        with (
            pytest.raises(GeeError, match="has made no progress"),
            ImageStore(tmp_path).use(Pull(name, os.environ)),
        ):
            pass
    assert kept(tmp_path) == []


def test_a_gee_with_no_sandbox_does_not_run_outside_its_image(project, model, registry, monkeypatch):
    monkeypatch.setenv("GEE_ALLOW_UNCONFINED", "1")
    project.apply(worker(runtime={"image": registry.push(bare()), "sandbox": "unconfined"}))
    assert "cannot run one" in run(project, code=2)["reason"] and model.requests == []
    assert doctors_finding(project).startswith("error: fixer has an image")
