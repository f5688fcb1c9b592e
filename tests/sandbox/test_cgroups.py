"""A stand-in for `systemd-run` keeps its rule: a scope takes OOMPolicy only from version 253."""

import os

import pytest

from reconciler.sandbox.limits import KernelLimits, enforcement

# It runs nothing, and prints the limits that the scope's cgroup would show.
SYSTEMD_RUN = """#!/bin/sh
for word; do
  case $word in
    --property=OOMPolicy=*) [ {version} -ge 253 ] || {{ echo "Unknown assignment: $word" >&2; exit 1; }} ;;
    --property=MemoryMax=*) memory=${{word##*=}} ;;
    --property=TasksMax=*) tasks=${{word##*=}} ;;
  esac
done
{has_controllers} && echo $memory $tasks
"""


def host(folder, version, has_controllers="true"):
    program = folder / "systemd-run"
    program.write_text(SYSTEMD_RUN.format(version=version, has_controllers=has_controllers))
    program.chmod(0o755)
    return {"PATH": f"{folder}:{os.defpath}", "XDG_RUNTIME_DIR": str(folder)}


@pytest.mark.parametrize(("version", "has_policy"), [(249, False), (252, False), (253, True)])
def test_a_cgroup_is_used_with_the_settings_that_systemd_knows(tmp_path, version, has_policy):
    environ = host(tmp_path, version)
    command = KernelLimits(memory=10**8, tasks=80).cgroup(environ)
    assert {"--property=MemoryMax=228000000", "--property=TasksMax=80"} <= set(command)
    assert ("--property=OOMPolicy=continue" in command) == has_policy
    assert "a cgroup" in enforcement(environ)["max_memory_mb"]


def test_a_scope_that_holds_no_limit_is_not_used(tmp_path):
    environ = host(tmp_path, 253, has_controllers="false")
    assert KernelLimits(memory=10**8).cgroup(environ) == []
    assert "cgroup" not in enforcement(environ)["max_memory_mb"]
