"""What every kind of sandbox must do. tests/sandbox/ also runs real clients of the proxy under each."""

import ast
import fcntl
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

import reconciler
from reconciler.sandbox.backends import BACKENDS
from tests.support.images import pulled
from tests.support.programs import require
from tests.support.sandboxes import plant, use_backend
from tests.support.sites import Site
from tests.support.workspace import Bench

KEY, TOKEN = "sk-ant-canary-key", "canary-forge-token"


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(params=[*BACKENDS, "image"])
def confined(request, bench, monkeypatch):
    in_image = request.param == "image"
    bench.environ["GEE_SANDBOX"] = use_backend("bubblewrap" if in_image else request.param, monkeypatch)
    with pulled(bench.environ) if in_image else nullcontext() as bench.image:
        yield bench


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def test_a_gee_cannot_write_its_guardrails(confined):
    guardrails = plant(confined.home / "modes/fixer/guardrails.json")
    with confined.open() as hands:
        output = hands.workspace.output
        hands.sh(f"ln -s {guardrails} link; ln -s {guardrails.parent} {output}/up")
        for path in (
            guardrails,
            os.path.relpath(guardrails, hands.workspace.start),
            "link",
            f"{output}/up/x",
        ):
            assert "outside your workspace" in hands.error("Write", file_path=str(path), content="{}")
            assert "private" not in hands("Read", file_path=str(path)).text
            written = hands("Bash", command=f"echo '{{}}' >{path}")
            # srt hides a folder under an empty one, which takes writes and forgets them.
            assert written.is_error or confined.environ["GEE_SANDBOX"] == "srt"
        hands.ok("Write", file_path=f"{output}/report.md", content="Done")
    assert guardrails.read_text() == "private"
    assert sorted(os.listdir(guardrails.parent)) == ["guardrails.json", "output"]
    assert (output / "report.md").read_text() == "Done"


def test_only_the_workspace_skills_and_toolchains_are_in_sight(confined):
    root = confined.root
    toolchain = root / "user/.local/toolchain"
    confined.home = toolchain / "lib" / "gee-home"
    plant(toolchain / "lib/data", "from the toolchain")
    plant(toolchain / "bin/tool", f"#!/bin/sh\ncat {toolchain}/lib/data").chmod(0o755)
    skill = plant(confined.home / "modes/fixer/skills/a/SKILL.md", "a skill")
    private = [
        plant(root / "user/.ssh/id_ed25519"),
        plant(confined.home / "modes/other/output/report.md"),
        plant(confined.home / ".reconciler/work/uid-2/repos/app/file"),
        plant(toolchain / "lib/secrets/db"),
        plant(root / "elsewhere"),
    ]
    confined.environ["GEE_SECRETS_DIR"] = str(toolchain / "lib/secrets")
    confined.environ["PATH"] += f":{toolchain}/bin:{root}/user:{root}"
    shared_data = plant(root / "user/data/table", "asked for")
    confined.environ["GEE_SANDBOX_READ"] = "/no/such/folder:~/data"
    with confined.open({"read_only": [skill.parent.parent]}) as hands:
        assert hands.sh(f"cat {shared_data}") == "asked for"
        if confined.image:
            private += [toolchain / "bin/tool", toolchain / "lib/data"]
        else:
            assert hands.sh("tool") == "from the toolchain"
        assert hands.sh(f"cat {skill}") == "a skill"
        for path in (*private, "/etc/shadow"):
            hands.error("Bash", command=f"cat {path}")
        for path in (skill, "/usr/bin/sh" if confined.image else toolchain / "lib/data"):
            hands.error("Bash", command=f"echo x >{path}")


def test_what_lies_among_the_programs_on_path_is_hidden_unless_asked_for(confined):
    folder = confined.root / "user/bin"
    plant(folder / "common.sh", "echo it runs")
    plant(folder / "tool", f"#!/bin/sh\n. {folder}/common.sh").chmod(0o755)
    strays = [plant(folder / name) for name in (".env", "token.txt", ".git/config")]
    confined.environ["PATH"] += f":{folder}"
    with confined.open(repos=[]) as hands:
        assert hands.sh("tool 2>/dev/null || echo hidden") == ("hidden" if confined.image else "it runs")
        for path in strays:
            assert "private" not in hands("Bash", command=f"cat {path}").text
    confined.environ["GEE_SANDBOX_READ"] = str(strays[1])
    with confined.open(repos=[]) as hands:
        assert hands.sh(f"cat {strays[0]} {strays[1]} 2>/dev/null; true") == "private"


def test_the_hosts_keys_are_in_no_process_or_file_in_sight(confined, monkeypatch):
    for name, value in {
        "ANTHROPIC_API_KEY": KEY,
        "GEE_FORGE_TOKEN": TOKEN,
        "GEE_SECRET_X": "canary-x",
    }.items():
        monkeypatch.setenv(name, value)
        confined.environ[name] = value
    confined.environ |= {
        "GEE_SANDBOX_ENV": "ANTHROPIC_API_KEY,GEE_SECRET_X,GEE_DATABASE_URL, PROXY",
        "GEE_DATABASE_URL": "postgresql://gee:canary-password@127.0.0.1/gee",
        "PROXY": "passed",
    }
    with confined.open() as hands:
        # Counted inside, so that masking cannot hide a leak.
        everything = f"env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -r . {confined.home}"
        assert hands.sh(f"({everything}) 2>/dev/null | grep -ac 'canar[y]-' || true") == "0"
        assert hands.sh("echo $PROXY") == "passed"


def test_the_temporary_folder_that_is_named_is_the_sandboxs_own(confined):
    with confined.open(repos=[]) as hands:
        folder = hands.sh("echo ${TMPDIR:-/tmp}")
        assert (folder == "/tmp") == hands.workspace.sandbox.capabilities.writable_tmp
        assert f"Folder for temporary files: {folder}\n" in hands.workspace.describe()
        assert hands.error("Write", file_path="/var/note", content="").endswith(f" or {folder}")
        hands.ok("Write", file_path=f"{folder}/note", content="kept")
        assert hands.sh(f"cat {folder}/note") == "kept"
    with confined.open({"resume": True}, repos=[]) as hands:
        assert hands.sh(f"test -w {folder} && test ! -e {folder}/note && echo emptied") == "emptied"


def test_ordinary_work_succeeds(confined):
    with confined.open(autonomous={"pr_workflow": "full"}) as hands:
        hands.ok("Edit", file_path="app.py", old_string="41", new_string="42")
        hands.sh("python3 -c 'import app, tempfile; tempfile.TemporaryFile(); assert app.ANSWER == 42'")
        assert "app.py" in hands.ok("Grep", pattern="42")
        hands.ok("Git", command="commit", args="-a", message="Fix")
        assert hands.ok("Git", command="status", args="--short") == "(no output)"
        hands.publish("gee/fixer/fix")
    assert confined.upstream.git("show", "gee/fixer/fix:app.py") == "ANSWER = 42"


def test_sealed_reaches_only_its_own_loopback(confined, listener):
    require("curl")
    with confined.open() as hands:
        hands.error("Bash", command=f"echo >/dev/tcp/127.0.0.1/{listener}")
        hands.ok("Bash", command="python3 -m http.server -b 127.0.0.1 8123", run_in_background=True)
        hands.ok("WaitForPort", port=8123)
        assert hands.sh("curl -sS localhost:8123/app.py") == "ANSWER = 41"
        hands.ok("KillPort", port=8123)


def test_networked_has_only_the_proxy_and_its_own_servers(confined, listener):
    require("curl")
    with Site(confined.root / "site", False, "localhost") as site:
        site.put("note", b"from the host")
        confined.environ["GEE_PRIVATE_HOSTS"] = site.place
        with confined.open(repos=[], runtime={"sandbox": "networked"}) as hands:
            assert hands.sh(f"curl -sS {site.url}/note") == "from the host"
            assert "[exit 7]" in hands.error("Bash", command=f"curl -sS --noproxy '*' {site.url}/note")
            assert "GEE_PRIVATE_HOSTS lacks" in hands.sh(f"curl -sS localhost:{listener}")
            # Since `localhost` is listed, these go to the proxy, which sends them back.
            hands.ok("Bash", command="python3 -m http.server -b 127.0.0.1 8123", run_in_background=True)
            hands.ok("WaitForPort", port=8123)
            hands.sh("head -c 5M /dev/urandom >large")
            for flags in ("", "--proxytunnel"):
                hands.sh(f"curl -sS {flags} localhost:8123/large | cmp - large")
            upload = "curl -sS -H Expect: -T large -o /dev/null -w '%{http_code}' localhost:8123"
            assert hands.sh(upload) == "501"
    assert len(site.requests) == 1


def test_programs_find_what_a_developers_machine_gives_them(confined):
    jdk = confined.root / "user/jdk"
    plant(jdk / "bin/java", "#!/bin/sh\necho from the JDK").chmod(0o755)
    confined.environ["JAVA_HOME"] = str(jdk)
    with confined.open(repos=[]) as hands:
        java = hands.sh("${JAVA_HOME:+$JAVA_HOME/bin/java}; echo .")
        assert java == ("." if confined.image else "from the JDK\n.")
        assert hands.sh("echo $USER $LOGNAME").split() == [hands.sh("id -un")] * 2
        assert hands.sh("$(printenv SHELL) -c 'echo runs'") == "runs"
        for folder in (".local/bin", ".cargo/bin", "go/bin"):
            install = f"mkdir -p ~/{folder}; ln -s $SHELL ~/{folder}/installed"
            assert hands.sh(f"{install}; installed -c 'echo runs'; rm ~/{folder}/installed") == "runs"


@pytest.mark.parametrize("confined", BACKENDS, indirect=True)
def test_pip_install_succeeds_through_pyenvs_read_only_shims(confined):
    pyenv = shutil.which("pyenv")
    root = Path(pyenv).resolve().parent.parent if pyenv else None
    if not (root and (root / "shims/pip").exists()):
        pytest.skip("this host does not use pyenv")
    confined.environ["PYENV_ROOT"] = str(root)
    with confined.open(repos=[]) as hands:
        installed = hands.sh(f"{root}/shims/python3 -m pip install --no-index pip")
        assert "already satisfied" in installed and "rehash" not in installed


def test_its_processes_end_when_it_is_closed(confined):
    with confined.open(repos=[]) as hands:
        hands.sh("exec 9>lock; flock 9; setsid sleep 60 &")
        lock = hands.workspace.output / "lock"
        assert not is_free(lock)
    wait_until_free(lock)


def is_free(lock):
    with open(lock) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def wait_until_free(lock):
    deadline = time.monotonic() + 20
    while not is_free(lock):
        assert time.monotonic() < deadline
        time.sleep(0.02)


PARENT = """
import os, sys, time
from pathlib import Path
from reconciler.sandbox.images.image import Image
from tests.support.workspace import Bench
bench = Bench(Path(sys.argv[1]))
bench.environ["GEE_ALLOW_UNCONFINED"] = "1"
bench.environ["GEE_SANDBOX"] = os.environ.get("GEE_SANDBOX", "")
os.geteuid = lambda: int(sys.argv[3])
bench.image = Image(Path(sys.argv[4]), {}, 0) if sys.argv[4:] else None
with bench.open(repos=[], runtime={"sandbox": sys.argv[2]}) as hands:
    hands.sh("exec 9>lock; flock 9; sleep 60 &")
    print(hands.workspace.output / "lock", flush=True)
    time.sleep(60)
"""


@pytest.mark.parametrize("name", [*BACKENDS, "unconfined", "image"])
def test_it_dies_with_its_parent(tmp_path, pytestconfig, monkeypatch, name):
    mode = "unconfined"
    if name in BACKENDS:
        use_backend(name, monkeypatch)
        mode = "sealed"
    command = [sys.executable, "-c", PARENT, tmp_path, mode, str(os.geteuid())]
    if name == "image":
        with pulled(os.environ) as image:
            command[4:] = ["sealed", command[5], image.root]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, text=True) as parent:
        lock = parent.stdout.readline().strip()
        held = not is_free(lock)
        parent.kill()
    assert held
    wait_until_free(lock)


def test_only_an_adapter_knows_which_backend_it_is():
    """An import contract keeps their classes from other code. This does the same for their names."""
    package, naming = Path(reconciler.__file__).parent, set()
    for file in package.rglob("*.py"):
        source = file.read_text()
        if any(name in source for name in BACKENDS):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Constant) and node.value in BACKENDS:
                    naming.add(file.relative_to(package).as_posix())
    # The settings list the values that GEE_SANDBOX takes.
    assert naming == {"settings.py", *(f"sandbox/{name}.py" for name in BACKENDS)}
