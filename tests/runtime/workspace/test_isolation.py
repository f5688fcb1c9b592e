"""What depends on the mode or on one backend. tests/contracts/ has what holds for every backend."""

import os
import socket

import pytest

from reconciler.diagnostics import GeeError
from reconciler.sandbox.backends import BACKENDS, why_unavailable
from tests.support.activations import Webhook, worker
from tests.support.programs import require
from tests.support.sandboxes import plant, use_backend

pytestmark = pytest.mark.slow

KEY = "sk-ant-canary-key"


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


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


def test_setup_and_a_networked_gee_have_the_hosts_network_if_the_host_shares_it(bench, listener):
    bench.environ["GEE_PRIVATE_HOSTS"] = "*"
    connect = f"echo >/dev/tcp/127.0.0.1/{listener}"
    with bench.open(repos=[{"url": bench.upstream.url, "setup": connect}]) as hands:
        hands.error("Bash", command=connect)
    with bench.open(runtime={"sandbox": "networked"}) as hands:
        hands.sh(connect)
        assert "no process of yours" in hands.error("KillPort", port=listener)


def test_under_srt_only_a_networked_gee_reaches_the_listed_domains(bench, monkeypatch):
    require("curl")
    bench.environ["GEE_SANDBOX"] = use_backend("srt", monkeypatch)
    with Webhook() as listed, Webhook() as unlisted:
        bench.environ["GEE_SANDBOX_DOMAINS"] = f"127.0.0.1:{listed.server_port}"
        bench.environ["GEE_PRIVATE_HOSTS"] = "*"
        for mode in ("sealed", "networked"):
            with bench.open(repos=[], runtime={"sandbox": mode}) as hands:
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


def test_an_unknown_backend_is_refused_with_the_names_of_the_known_ones(project, monkeypatch):
    monkeypatch.setenv("GEE_SANDBOX", "docker")
    found = project.gee("doctor").expect(2).out
    assert "GEE_SANDBOX is 'docker'" in found and " or ".join(BACKENDS) in found


def test_doctor_fails_for_an_mcp_server_on_path_that_links_to_a_hidden_file(project, tmp_path, monkeypatch):
    program = plant(tmp_path / "servers/notes", "#!/bin/sh")
    program.chmod(0o755)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/notes").symlink_to(program)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}/links")
    project.apply(worker(mcp_servers=[{"name": "notes", "command": "notes"}]))
    found = " ".join(project.gee("doctor").expect(2).out.split())
    assert f"add {program.parent} to GEE_SANDBOX_READ" in found
