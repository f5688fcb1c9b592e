"""What only a terminal shows."""

import os
import re
import subprocess

import pytest

from tests.support.project import GEE, gee
from tests.support.terminals import at_terminal

pytestmark = pytest.mark.slow


def completed(line):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split(" ")) - 1)}
    environ = os.environ | words | {"_GEE_COMPLETE": "complete_bash"}
    done = subprocess.run(GEE, env=environ, capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout.split()


def test_the_names_of_gees_complete(project):
    assert completed("gee run ") == []
    project.apply(gee("ann"), gee("andy"), gee("bob"))
    assert completed("gee run ") == ["andy", "ann", "bob"]
    assert completed("gee status an") == completed("gee memory add x --gee an") == ["andy", "ann"]


def test_a_watched_status_is_cut_to_the_width(project):
    project.apply(gee("a-gee-with-quite-a-long-name-of-its-own-which-fills-the-screen"))
    project.gee("pause", "--all").expect()
    with at_terminal("status", "--watch") as console:
        screen = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", console.wait_for("No daemon"))
    assert 78 <= max(map(len, screen.splitlines())) <= 80 and "…" in screen


def test_a_large_apply_ends_in_a_summary(project):
    project.declare(*(gee(f"gee-{number}") for number in range(200)))
    with at_terminal("apply") as console:
        shown = console.wait_for("200 created")
    assert "188 more" in shown and len(shown.partition("Changes")[2].splitlines()) < 10
