"""Times whole `gee` processes beside chezmoi and OpenTofu, and prints a Markdown table.

python -m benchmarks.reconcile              every target
python -m benchmarks.reconcile --gees 300   gee alone, at one size

The two sides of each ratio run in turn, so that both meet the same load. A time is the median of its
runs, and memory is the highest peak.
"""

import argparse
import compileall
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import reconciler
from benchmarks import peers
from benchmarks.fleet import gee_manifest, write_fleet

GEE = str(Path(sys.executable).with_name("gee"))
PATH = os.pathsep.join([str(Path(__file__).parents[1] / ".tools/bin"), os.environ["PATH"]])
APPLY, SAME, EDITED, TEAM_EDITED, APPLY_EDIT = (
    "first `apply`",
    "`diff`, nothing changed",
    "`diff`, one Gee edited",
    "`diff`, one team edited",
    "`apply` of one edit",
)
VALIDATE, REVIEW = "`validate`", "`diff --base --head`"
QUESTIONS = {
    "`status GEE`": ("status", "gee-1"),
    "`explain`": ("explain", "gee-1"),
    "`can-i`": ("can-i", "gee-1", "Bash"),
}
STATUS = next(iter(QUESTIONS))


@dataclass
class Case:
    """A command, what must precede each run of it, and what its runs took."""

    bench: "Bench"
    command: Sequence[str]
    status: int = 0
    before: Callable[[], None] = lambda: None
    times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def cpu_seconds(self) -> float:
        return statistics.median(self.cpu_times)

    def run(self) -> None:
        self.before()
        os.sync()
        seconds, cpu_seconds, megabytes = self.bench.once(*self.command, status=self.status)
        self.times.append(seconds)
        self.cpu_times.append(cpu_seconds)
        self.megabytes = max(self.megabytes, megabytes)


class Bench:
    """One fleet in a scratch folder. Its branch `topic` has one manifest edited."""

    def __init__(self, folder: Path, gees: int, big_team: int = 0) -> None:
        self.folder, self.home, self.manifests = folder, folder / "home", folder / "fleet/manifests"
        self.environ = {"PATH": PATH, "HOME": str(folder), "GEE_HOME": str(self.home), "LANG": "C.UTF-8"}
        write_fleet(self.manifests, gees, big_team)
        self._manifest = gee_manifest(self.manifests, gees - 1)
        self._team = self.manifests / "teams/team-1.yaml"
        self._original_team = self._team.read_text()
        self._editions = count()
        self._original = self._manifest.read_text()
        self.once("git", "init", "--quiet", "--initial-branch=main")
        self.once("git", "config", "gc.auto", "0")
        self.commit()
        self.once("git", "switch", "--quiet", "--create", "topic")
        self.edit()
        self.commit()

    def once(self, *command: str, status: int = 0) -> tuple[float, float, float]:
        """Seconds, seconds of CPU with those of its children, and megabytes at the peak."""
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=self.manifests.parent, env=self.environ, stdout=subprocess.DEVNULL
        )
        _, outcome, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(outcome)
        if process.returncode != status:
            sys.exit(f"{' '.join(command)} exited {process.returncode}, not {status}")
        return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024

    def empty(self, *folders: Path) -> None:
        # Moved, since a file system is slow to reuse what was just deleted.
        for folder in folders:
            if folder.exists():
                folder.rename(tempfile.mkdtemp(dir=self.folder))
            folder.mkdir()

    def commit(self) -> None:
        self.once("git", "add", "--all")
        self.once(
            "git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Fleet"
        )

    def edit(self) -> None:
        self.revert()
        self._manifest.write_text(self._original.replace("Data analyst", "Senior analyst"))

    def revert(self) -> None:
        self._manifest.write_text(self._original)
        self._team.write_text(self._original_team)

    def edit_team(self) -> None:
        self.revert()
        self._team.write_text(self._original_team.replace("per_day: 10", "per_day: 9"))

    def edit_for_good(self) -> None:
        self._original = re.sub("Analyst.*", f"Analyst {next(self._editions)}a", self._original)
        self.revert()

    def afresh(self) -> None:
        self.revert()
        self.empty(self.home)

    def gee(self) -> dict[str, Case]:
        """The apply comes first: the others need its home."""
        return {
            APPLY: Case(self, (GEE, "apply"), before=self.afresh),
            SAME: Case(self, (GEE, "diff"), before=self.revert),
            EDITED: Case(self, (GEE, "diff"), 1, self.edit),
            TEAM_EDITED: Case(self, (GEE, "diff"), 1, self.edit_team),
            APPLY_EDIT: Case(self, (GEE, "apply"), before=self.edit_for_good),
            **{what: Case(self, (GEE, *question)) for what, question in QUESTIONS.items()},
            VALIDATE: Case(self, (GEE, "validate")),
            REVIEW: Case(self, (GEE, "diff", "--base", "main", "--head", "topic"), 1),
        }

    def idle_sync(self, runs: int) -> tuple[float, float]:
        """The median seconds of a round of a running `sync` that finds nothing new, and of a fetch alone."""
        self.once("git", "switch", "--quiet", "--force", "main")
        # In another process, since what this one imports counts towards the peak memory of its children.
        command = sys.executable, "-P", str(Path(__file__).with_name("idle_sync.py")), str(runs)
        printed = subprocess.check_output(command, cwd=self.manifests.parent, env=self.environ)
        idle, fetch = map(float, printed.split())
        return idle, fetch

    def chezmoi(self) -> tuple[Case, Case]:
        """Its first apply and its diff, each run once already. The home must be applied."""
        folder = self.folder / "chezmoi"
        command = peers.chezmoi(folder, self.home)
        self.empty(folder / "target", folder / "state")
        self.once(*command, "apply")
        self.once(*command, "diff")
        # chezmoi passes over some names, and reads meaning into others.
        self.once("diff", "--recursive", str(folder / "source"), str(folder / "target"))
        apply = Case(self, (*command, "apply"), 0, lambda: self.empty(folder / "target", folder / "state"))
        return apply, Case(self, (*command, "diff"))

    def chezmoi_diff(self) -> Case:
        """With its target copied into place, since its own apply would take a minute."""
        folder = self.folder / "chezmoi"
        command = peers.chezmoi(folder, self.home)
        shutil.copytree(folder / "source", folder / "target", dirs_exist_ok=True)
        (folder / "state").mkdir(exist_ok=True)
        self.once(*command, "verify")
        return Case(self, (*command, "diff"))

    def tofu(self) -> Case:
        """Its plan of the same edit."""
        folder = self.folder / "tofu"
        command = "tofu", f"-chdir={folder}"
        self.revert()
        peers.write_tofu(folder, self.manifests)
        self.once(*command, "init")
        self.once(*command, "apply", "-auto-approve")
        self.edit()
        peers.write_tofu(folder, self.manifests)
        return Case(self, (*command, "plan", "-detailed-exitcode"), 2)


def warm_up(scratch: Path) -> None:
    """pip compiles what it installs, but not a checkout; and no timed run should wait for the disk."""
    compileall.compile_dir(Path(reconciler.__file__).parent, quiet=1)
    for case in Bench(scratch / "warm-up", 10).gee().values():
        case.run()


def in_turn(groups: Sequence[Sequence[Case]], runs: int) -> None:
    """Those of a group run back to back, and every other round from last to first."""
    for number in range(runs):
        for group in groups:
            for case in reversed(group) if number % 2 else group:
                case.run()


def row(what: str, ours: Case, peer: str, theirs: Case, most: float, megabytes: float = 0) -> str:
    ratio = ours.seconds / theirs.seconds
    met = ratio <= most and (not megabytes or ours.megabytes <= megabytes)
    target = f"{most:g}" + (f", {megabytes:g} MB" if megabytes else "")
    cells = what, len(ours.times), f"{ours.seconds:.2f} s", f"{ours.megabytes:.0f} MB" * bool(ours.megabytes)
    verdict = f"{peer}, {theirs.seconds:.2f} s", f"{ratio:.2f}", target, "met" if met else "**missed**"
    return f"| {' | '.join(map(str, cells + verdict))} |"


def against_the_targets(scratch: Path, runs: int) -> Iterator[str]:
    yield "| Case | Runs | Time | Memory | Beside | Ratio | Target | |\n|---|---|---|---|---|---|---|---|"
    bench, label = Bench(scratch / "fleet", 1_000), "1,000 Gees"
    ours = bench.gee()
    ours[APPLY].run()
    (apply, diff), plan = bench.chezmoi(), bench.tofu()
    targets = {SAME: 0.7, EDITED: 2.0, TEAM_EDITED: 2.5, APPLY_EDIT: 2.5, STATUS: 3.0}
    ours = bench.gee()
    in_turn([(ours[APPLY], apply), (ours[VALIDATE], plan, ours[REVIEW])], min(runs, 3))
    in_turn([(diff, *(ours[what] for what in targets))], runs * 2)
    yield row(f"{label}: {APPLY}", ours[APPLY], "`chezmoi apply`", apply, 0.4)
    for what, most in targets.items():
        yield row(f"{label}: {what}", ours[what], "`chezmoi diff`", diff, most)
    for what, most in ((EDITED, 0.1), (VALIDATE, 0.2), (REVIEW, 0.3)):
        yield row(f"{label}: {what}", ours[what], "`tofu plan`", plan, most)
    idle, fetch = bench.idle_sync(runs)
    both = Case(bench, (), times=[ours[SAME].seconds + fetch])
    yield row(
        f"{label}: an idle round of `sync`",
        Case(bench, (), times=[idle] * runs),
        "that `diff`, and a fetch",
        both,
        1,
    )

    ten = Bench(scratch / "ten", 10)
    few, plan = ten.gee(), ten.tofu()
    few[APPLY].run()
    in_turn([(few[EDITED], plan)], runs * 3)
    yield row(f"10 Gees: {EDITED}", few[EDITED], "`tofu plan`", plan, 2.5)
    yield from at_ten_thousand(scratch, runs, ours)


def at_ten_thousand(scratch: Path, runs: int, thousand: dict[str, Case]) -> Iterator[str]:
    bench, label = Bench(scratch / "large", 10_000), "10,000 Gees"
    large, hundred = bench.gee(), Bench(scratch / "hundred", 100).gee()
    in_turn([(large[APPLY], hundred[APPLY], large[VALIDATE], large[REVIEW])], 1)
    diff = bench.chezmoi_diff()
    in_turn([(large[EDITED], diff, large[SAME])], runs)
    in_turn([(large[what], hundred[what]) for what in QUESTIONS], runs)
    yield row(f"{label}: {EDITED}", large[EDITED], "`chezmoi diff`", diff, 1.0, 150)
    for what in QUESTIONS:
        yield row(f"{label}: {what}", large[what], "100 Gees", hundred[what], 1.5)
    for what in (APPLY, SAME, VALIDATE, REVIEW):
        yield row(f"{label}: {what}", large[what], "1,000 Gees", thousand[what], 11, 600)
    skewed = Bench(scratch / "skewed", 10_000, 5_000).gee()
    in_turn([(skewed[APPLY], skewed[EDITED])], 1)
    for what in (APPLY, EDITED):
        yield row(f"{label}, 5,000 in one team: {what}", skewed[what], "1,000 Gees", thousand[what], 11, 600)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--gees", type=int, help="time gee alone, with this many Gees")
    parser.add_argument("--runs", type=int, default=5, help="each time is the median of this many")
    given = parser.parse_args()
    if given.runs < 1 or (given.gees is not None and given.gees < 2):
        parser.error("it takes at least one run and two Gees")
    if not given.gees and not all(shutil.which(peer, path=PATH) for peer in ("chezmoi", "tofu")):
        sys.exit("chezmoi and tofu must be on PATH; conda-forge has them as chezmoi and opentofu")
    with tempfile.TemporaryDirectory() as scratch:
        warm_up(Path(scratch))
        if given.gees:
            cases = Bench(Path(scratch, "fleet"), given.gees).gee()
            in_turn([[case] for case in cases.values()], given.runs)
            for what, case in cases.items():
                print(f"{what:30}{case.seconds:7.2f} s{case.megabytes:6.0f} MB")
        else:
            for line in against_the_targets(Path(scratch), given.runs):
                print(line, flush=True)


if __name__ == "__main__":
    main()
