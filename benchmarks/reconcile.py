"""Times whole `gee` processes beside chezmoi and OpenTofu, and prints a Markdown table.

python -m benchmarks.reconcile              every target
python -m benchmarks.reconcile --gees 300   gee alone, at one size

The two sides of each ratio run in turn, so that both meet the same load. A time is the median of its
runs, and memory is the highest peak. A slow machine gets fewer runs, and the table says how many.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import reconciler
from benchmarks import peers
from benchmarks.fleet import gee_manifest, write_fleet

GEE = str(Path(sys.executable).with_name("gee"))
PATH = os.pathsep.join([str(Path(__file__).parents[1] / ".tools/bin"), os.environ["PATH"]])
APPLY, SAME, EDITED, VALIDATE, REVIEW = ROWS = (
    "first `apply`",
    "`diff`, nothing changed",
    "`diff`, one manifest edited",
    "`validate`",
    "`diff --base --head`",
)
# No round is begun that would end later than this. It leaves time to delete the fleets within 12 minutes.
MOST_SECONDS = 600


@dataclass
class Case:
    """A command, what must precede each run of it, and what its runs took."""

    bench: "Bench"
    command: Sequence[str]
    status: int = 0
    before: Callable[[], None] = lambda: None
    times: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def run(self) -> None:
        self.before()
        os.sync()
        seconds, megabytes = self.bench.once(*self.command, status=self.status)
        self.times.append(seconds)
        self.megabytes = max(self.megabytes, megabytes)


class Bench:
    """One fleet in a scratch folder. Its branch `topic` has one manifest edited."""

    def __init__(self, folder: Path, gees: int, big_team: int = 0) -> None:
        self.folder, self.home, self.manifests = folder, folder / "home", folder / "fleet/manifests"
        self.environ = {"PATH": PATH, "HOME": str(folder), "GEE_HOME": str(self.home), "LANG": "C.UTF-8"}
        write_fleet(self.manifests, gees, big_team)
        self._manifest = gee_manifest(self.manifests, 1)
        self._original = self._manifest.read_text()
        self.once("git", "init", "--quiet", "--initial-branch=main")
        self.once("git", "config", "gc.auto", "0")
        self.commit()
        self.once("git", "switch", "--quiet", "--create", "topic")
        self.edit()
        self.commit()

    def once(self, *command: str, status: int = 0) -> tuple[float, float]:
        """Seconds, and megabytes at the peak."""
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=self.manifests.parent, env=self.environ, stdout=subprocess.DEVNULL
        )
        _, outcome, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(outcome)
        if process.returncode != status:
            sys.exit(f"{' '.join(command)} exited {process.returncode}, not {status}")
        return seconds, usage.ru_maxrss / 1024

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
        self._manifest.write_text(self._original.replace("Data analyst", "Senior analyst"))

    def revert(self) -> None:
        self._manifest.write_text(self._original)

    def afresh(self) -> None:
        self.revert()
        self.empty(self.home)

    def gee(self) -> dict[str, Case]:
        """The apply comes first: the others need its home."""
        return {
            APPLY: Case(self, (GEE, "apply"), before=self.afresh),
            SAME: Case(self, (GEE, "diff"), before=self.revert),
            EDITED: Case(self, (GEE, "diff"), 1, self.edit),
            VALIDATE: Case(self, (GEE, "validate")),
            REVIEW: Case(self, (GEE, "diff", "--base", "main", "--head", "topic"), 1),
        }

    def chezmoi(self) -> tuple[Case, Case]:
        """Its first apply and its diff, each run once already."""
        folder = self.folder / "chezmoi"
        self.gee()[APPLY].run()
        command = peers.chezmoi(folder, self.home)
        self.empty(folder / "target", folder / "state")
        self.once(*command, "apply")
        self.once(*command, "diff")
        # chezmoi passes over some names, and reads meaning into others.
        self.once("diff", "--recursive", str(folder / "source"), str(folder / "target"))
        apply = Case(self, (*command, "apply"), 0, lambda: self.empty(folder / "target", folder / "state"))
        return apply, Case(self, (*command, "diff"))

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


def in_turn(groups: Sequence[Sequence[Case]], runs: int, deadline: float = float("inf")) -> None:
    """Those of a group run back to back, and every other round from last to first."""
    for number in range(runs):
        began = time.monotonic()
        for group in groups:
            for case in reversed(group) if number % 2 else group:
                case.run()
        if (now := time.monotonic()) + (now - began) > deadline:
            return


def row(what: str, ours: Case, peer: str, theirs: Case, most: float, megabytes: float = 0) -> str:
    ratio = ours.seconds / theirs.seconds
    met = ratio <= most and (not megabytes or ours.megabytes <= megabytes)
    target = f"{most:g}" + (f", {megabytes:g} MB" if megabytes else "")
    cells = what, len(ours.times), f"{ours.seconds:.2f} s", f"{ours.megabytes:.0f} MB"
    verdict = f"{peer}, {theirs.seconds:.2f} s", f"{ratio:.2f}", target, "met" if met else "**missed**"
    return f"| {' | '.join(map(str, cells + verdict))} |"


def against_the_targets(scratch: Path, runs: int, gees: int = 1_000) -> Iterator[str]:
    deadline = time.monotonic() + MOST_SECONDS
    yield "| Case | Runs | Time | Memory | Beside | Ratio | Target | |\n|---|---|---|---|---|---|---|---|"
    bench, label = Bench(scratch / "fleet", gees), f"{gees:,} Gees"
    ours, (apply, diff), plan = bench.gee(), bench.chezmoi(), bench.tofu()
    groups = (ours[APPLY], apply), (ours[SAME], diff), (ours[EDITED], ours[VALIDATE], plan, ours[REVIEW])
    in_turn(groups, runs, deadline - MOST_SECONDS / 2)
    yield row(f"{label}: {APPLY}", ours[APPLY], "`chezmoi apply`", apply, 0.7)
    yield row(f"{label}: {SAME}", ours[SAME], "`chezmoi diff`", diff, 1.0)
    for what, most in ((EDITED, 0.2), (VALIDATE, 0.2), (REVIEW, 0.3)):
        yield row(f"{label}: {what}", ours[what], "`tofu plan`", plan, most)

    ten = Bench(scratch / "ten", 10)
    ours, plan = ten.gee(), ten.tofu()
    ours[APPLY].run()
    in_turn([(ours[EDITED], plan)], runs * 3, deadline)
    yield row(f"10 Gees: {EDITED}", ours[EDITED], "`tofu plan`", plan, 2.5)

    # The smaller fleet is timed again, between the two that are measured against it.
    even, skewed = (Bench(scratch / f"large-{team}", gees * 10, team).gee() for team in (0, gees * 5))
    ours = bench.gee()
    in_turn([(even[what], ours[what], skewed[what]) for what in ROWS], min(runs, 3), deadline)
    for shape, large in (("", even), (f", {gees * 5:,} in one team", skewed)):
        for what in ROWS:
            yield row(f"{gees * 10:,} Gees{shape}: {what}", large[what], label, ours[what], 11, 600)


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
