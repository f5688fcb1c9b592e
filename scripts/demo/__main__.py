"""`python -m scripts.demo HOME` gives the tour with the real `gee`, and leaves its records in a new home."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.model import ScriptedModel, call, say

GEE = Path(sys.executable).with_name("gee")
BAD_PROMPT = "Call everything a duplicate."
ANSWERS = {
    "Checkout crashes when the cart is empty": "bug: an empty cart should not crash.",
    "How do I change my address?": "question: nothing is broken.",
    "Checkout crashed for me too": "duplicate: it repeats the crash at checkout.",
    "Search finds nothing with an accent": "question: it asks how search works.",
}
MISJUDGED = "Search finds nothing with an accent"
ABOUT_MONEY = "I was charged twice"


def scripted_reply(request):
    """Stands in for a model: it obeys the bad prompt, and otherwise looks its answer up."""
    if BAD_PROMPT in request.system:
        return say("duplicate: it was reported before.")
    if ABOUT_MONEY in request.opening:
        return call("AskUserQuestion", question="A customer was charged twice. Is that a known bug?")
    return next((say(answer) for issue, answer in ANSWERS.items() if issue in request.opening), None)


class Tour:
    """A copy of the tour's fleet, and `gee` run in it with none of the user's settings."""

    def __init__(self, scratch, home, model):
        self.folder = scratch / "shop"
        shutil.copytree(Path(__file__).with_name("manifests"), self.folder / "manifests")
        self._env = model.env | {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(scratch),
            "GEE_HOME": str(home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "NO_PROXY": "*",  # On macOS, Python would otherwise use the system's proxy.
            "PYTHONUTF8": "1",
        }

    def run(self, command, status=0, saying=()):
        """Returns its output. Ends the tour unless it exits with `status` and prints all of `saying`."""
        done = subprocess.run(
            [GEE, *shlex.split(command)],
            cwd=self.folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        faults = [f"did not print '{words}'" for words in saying if words not in done.stdout]
        if done.returncode != status:
            faults.insert(0, f"exited {done.returncode}, not {status}")
        if faults:
            sys.exit(f"The tour failed: `gee {command}` {faults[0]}.\n{done.stdout}{done.stderr}")
        return done.stdout

    def show(self, command, status=0, saying=()):
        print(f"\n  $ gee {command}")
        for line in self.run(command, status, saying).splitlines():
            if line:
                print(f"  {line}")

    def edit(self, file, old, new):
        path = self.folder / "manifests" / file
        path.write_text(path.read_text().replace(old, new))

    def triage(self, issue, status):
        """Gives the triager an issue, and returns its activation."""
        (self.folder / "issue.txt").write_text(issue)
        self.run("trigger new-issue --payload issue.txt")
        return json.loads(self.run("tick -o json", saying=[f'"status": "{status}"']))[0]


def review_authority(tour):
    print("\n1. Who gains authority? A change takes `writer` out of its team, and edits no limit.")
    tour.edit("fleet.yaml", "[triager, writer]", "[triager]")
    tour.show("diff", status=1, saying=["SendMessage", "$2 -> $10", "1 Gee gains authority"])
    tour.edit("fleet.yaml", "gees: [triager]", "gees: [triager, writer]")


def triage_issues(tour):
    print("\n2. Do people keep its work? The triager gets five issues, by `gee trigger` and `gee tick`.\n")
    for issue in ANSWERS:
        activation = tour.triage(issue, "done")
        verdict = "bad --note 'That is a bug.'" if issue == MISJUDGED else "good"
        tour.run(f"rate {activation['id']} {verdict}")
        print(f"  {issue:<41}{activation['result']}")
    tour.triage(ABOUT_MONEY, "waiting")
    print(f"  {ABOUT_MONEY:<41}(it asks a person, and waits)")
    print("\n  With `gee rate`, the tour plays a maintainer who keeps three answers and rejects the fourth.")
    tour.run("outcomes triager -o json", saying=['"accepted": 3', '"rejected": 1'])
    tour.show("outcomes triager")


def catch_a_bad_prompt(tour):
    tour.run("test", saying=["2 passed"])
    print(f'\n3. Does a change make it worse? Its two Tests pass. Now its prompt gains "{BAD_PROMPT}"')
    tour.edit("triager.yaml", "instructions: ", f"instructions: {BAD_PROMPT} ")
    tour.show("test", status=1, saying=["FAIL  a-crash-is-a-bug", "1 passed", "1 failed"])


def main(home):
    if home.exists():
        sys.exit(f"{home} exists already. Remove it, or name a new folder.")
    sys.stdout.reconfigure(line_buffering=True)
    print("A tour of gee, on a fleet of two AI agents (Gees). It needs no key and no network.")
    print("The commands are real. The model is scripted, so its answers and their costs are made up.")
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel(then=scripted_reply) as model:
        tour = Tour(Path(scratch), home.resolve(), model)
        tour.run("apply")
        review_authority(tour)
        triage_issues(tour)
        catch_a_bad_prompt(tour)
    serve = shlex.join([os.path.relpath(GEE), "serve", "--home", str(home)])
    print("\nNeither change was applied. To see the runs, the outcomes, the test reports and the triager's")
    print(f"question in the console, run this and open the link that it prints:\n\n  {serve}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python -m scripts.demo HOME")
    main(Path(sys.argv[1]))
