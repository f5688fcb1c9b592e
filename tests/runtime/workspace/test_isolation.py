import fcntl
import os
import socket
import subprocess
import sys
import time

import pytest

from reconciler.diagnostics import GeeError
from reconciler.sandbox.backends import why_unavailable
from tests.support.activations import Webhook
from tests.support.programs import require

pytestmark = pytest.mark.slow

KEY, TOKEN = "sk-ant-canary-key", "canary-forge-token"


def require_srt():
    for program in ("srt", "bwrap", "socat", "rg"):
        require(program)


@pytest.fixture(params=["bubblewrap", "srt"])
def confined(request, bench, monkeypatch):
    if request.param == "srt":
        require_srt()
        # Root is refused srt, and these tests must also run in a container.
        monkeypatch.setattr(os, "geteuid", lambda: 1000)
    bench.environ["GEE_SANDBOX"] = request.param
    return bench


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def plant(path, text="private"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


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
        assert hands.sh("tool") == "from the toolchain"
        assert hands.sh(f"cat {skill}") == "a skill"
        for path in (*private, "/etc/shadow"):
            hands.error("Bash", command=f"cat {path}")
        for path in (skill, toolchain / "lib/data"):
            hands.error("Bash", command=f"echo x >{path}")


def test_what_lies_among_the_programs_on_path_is_hidden_unless_asked_for(confined):
    folder = confined.root / "user/bin"
    plant(folder / "common.sh", "echo it runs")
    plant(folder / "tool", f"#!/bin/sh\n. {folder}/common.sh").chmod(0o755)
    strays = [plant(folder / name) for name in (".env", "token.txt", ".git/config")]
    confined.environ["PATH"] += f":{folder}"
    with confined.open(repos=[]) as hands:
        assert hands.sh("tool") == "it runs"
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


def test_even_root_has_no_capabilities_and_cannot_change_the_kernels_settings(hands):
    assert hands.sh("grep CapEff /proc/self/status").split() == ["CapEff:", "0" * 16]
    settings = "/proc/sys/kernel/core_pattern /proc/sys/vm/drop_caches /proc/sysrq-trigger /sys/kernel"
    assert (
        hands.sh(f"for path in {settings}; do test -w $path && echo $path; done; echo end >/dev/stdout")
        == "end"
    )


def test_root_is_refused_srt_which_leaves_the_kernels_settings_writable(tmp_path, monkeypatch):
    plant(tmp_path / "srt", "#!/bin/sh").chmod(0o755)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert "as an ordinary user" in why_unavailable("sealed", {"PATH": str(tmp_path), "GEE_SANDBOX": "srt"})


def test_the_temporary_folder_that_is_named_is_the_sandboxs_own(confined):
    with confined.open(repos=[]) as hands:
        folder = hands.sh("echo ${TMPDIR:-/tmp}")
        assert (folder == "/tmp") == (confined.environ["GEE_SANDBOX"] == "bubblewrap")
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


def test_setup_and_a_networked_gee_have_the_hosts_network_if_the_host_shares_it(bench, listener):
    bench.environ["GEE_PRIVATE_HOSTS"] = "*"
    connect = f"echo >/dev/tcp/127.0.0.1/{listener}"
    with bench.open(repos=[{"url": bench.upstream.url, "setup": connect}]) as hands:
        hands.error("Bash", command=connect)
    with bench.open(runtime={"sandbox": "networked"}) as hands:
        hands.sh(connect)
        assert "no process of yours" in hands.error("KillPort", port=listener)


@pytest.mark.parametrize("confined", ["srt"], indirect=True)
def test_under_srt_only_a_networked_gee_reaches_the_listed_domains(confined):
    require("curl")
    with Webhook() as listed, Webhook() as unlisted:
        confined.environ["GEE_SANDBOX_DOMAINS"] = f"127.0.0.1:{listed.server_port}"
        confined.environ["GEE_PRIVATE_HOSTS"] = "*"
        for mode in ("sealed", "networked"):
            with confined.open(repos=[], runtime={"sandbox": mode}) as hands:
                for server in (listed, unlisted):
                    hands("Bash", command=f"""curl --noproxy '' -d '"{mode}"' {server.url}""")
    assert (listed.posts, unlisted.posts) == (["networked"], [])


def test_nothing_planted_in_a_checkout_runs_on_the_host(bench):
    ran = bench.root / "ran"
    spec = {"autonomous": {"pr_workflow": "full"}, "guardrails": {"protected_paths": ["ci"]}}
    with bench.open(**spec) as hands:
        hands.sh(
            f"printf '#!/bin/sh\\ntouch {ran} .git/ran-inside\\n[ $1 = filter ] && cat\\nexit 0' >.git/evil; "
            "chmod +x .git/evil; git config core.fsmonitor $PWD/.git/evil; "
            'git config filter.x.clean "$PWD/.git/evil filter"; echo "* filter=x" >.gitattributes; '
            "for h in pre-push post-checkout reference-transaction; do cp .git/evil .git/hooks/$h; done; "
            "git add .; git commit -qm Plant; test -e .git/ran-inside"
        )
        hands.workspace.changed_files()
        assert hands.publish("gee/fixer/x").commits
    with bench.open(**spec) as hands:
        hands.workspace.guidance()
    assert not ran.exists()


def test_an_output_folder_that_is_a_link_is_refused(bench):
    (bench.home / "modes/fixer").mkdir(parents=True)
    (bench.home / "modes/fixer/output").symlink_to(bench.home)
    with pytest.raises(GeeError, match="is a link"), bench.open():
        pass


def is_free(lock):
    with open(lock) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


PARENT = """
import os, sys, time
from pathlib import Path
from tests.support.workspace import Bench
bench = Bench(Path(sys.argv[1]))
bench.environ["GEE_ALLOW_UNCONFINED"] = "1"
if sys.argv[3] == "srt":
    bench.environ["GEE_SANDBOX"], os.geteuid = "srt", lambda: 1000
with bench.open(repos=[], runtime={"sandbox": sys.argv[2]}) as hands:
    hands.sh("exec 9>lock; flock 9; sleep 60 &")
    print(hands.workspace.output / "lock", flush=True)
    time.sleep(60)
"""


@pytest.mark.parametrize(("mode", "program"), [("sealed", "bwrap"), ("sealed", "srt"), ("unconfined", "sh")])
def test_it_dies_with_its_parent(tmp_path, pytestconfig, mode, program):
    require_srt() if program == "srt" else require(program)
    command = [sys.executable, "-c", PARENT, tmp_path, mode, program]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, text=True) as parent:
        lock = parent.stdout.readline().strip()
        held = not is_free(lock)
        parent.kill()
    assert held
    deadline = time.monotonic() + 20
    while not is_free(lock):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_unconfined_needs_the_hosts_consent(bench, listener):
    with bench.open(runtime={"sandbox": "unconfined"}) as hands:
        assert hands.tools == {}
        assert "GEE_ALLOW_UNCONFINED=1" in hands.workspace.describe()
    bench.environ |= {"GEE_ALLOW_UNCONFINED": "1", "ANTHROPIC_API_KEY": KEY}
    with bench.open(runtime={"sandbox": "unconfined"}) as hands:
        assert hands.sh(f"echo [$ANTHROPIC_API_KEY]; cat {plant(bench.root / 'key', KEY)}") == "[]\n[masked]"
        assert "no process of yours" in hands.error("KillPort", port=listener)


def test_with_no_sandbox_the_tools_are_withheld_with_the_reason(bench):
    plant(bench.root / "bin/bwrap", "#!/bin/sh\necho No permissions to create a namespace >&2").chmod(0o755)
    bench.environ["PATH"] = str(bench.root / "bin")
    with bench.open() as hands:
        assert hands.tools == {}
        assert hands.workspace.unavailable == why_unavailable("sealed", bench.environ)
        assert (
            "bubblewrap: No permissions to create a namespace; srt: not installed"
            in hands.workspace.describe()
        )
