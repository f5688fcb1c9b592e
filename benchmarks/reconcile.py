"""Times whole `gee` processes beside chezmoi and OpenTofu, and prints a Markdown table.

python -m benchmarks.reconcile              every target
python -m benchmarks.reconcile --gees 300   gee alone, at one size
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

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


class Timing(NamedTuple):
    seconds: float
    megabytes: float


class Bench:
    """One fleet in a scratch folder."""

    def __init__(self, folder: Path, runs: int, gees: int, big_team: int = 0) -> None:
        self.folder, self.runs, self.home = folder, runs, folder / "home"
        self.manifests = folder / "fleet/manifests"
        self.environ = {"PATH": PATH, "HOME": str(folder), "GEE_HOME": str(self.home), "LANG": "C.UTF-8"}
        write_fleet(self.manifests, gees, big_team)

    def once(self, *command: str, status: int = 0) -> Timing:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=self.manifests.parent, env=self.environ, stdout=subprocess.DEVNULL
        )
        _, outcome, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(outcome)
        if process.returncode != status:
            sys.exit(f"{' '.join(command)} exited {process.returncode}, not {status}")
        return Timing(seconds, usage.ru_maxrss / 1024)

    def median(self, *command: str, status: int = 0, before: Callable[[], None] = lambda: None) -> Timing:
        timings = []
        for _ in range(self.runs):
            before()
            os.sync()
            timings.append(self.once(*command, status=status))
        return Timing(statistics.median(t.seconds for t in timings), max(t.megabytes for t in timings))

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

    def edit(self, old: str = "Data analyst", new: str = "Senior analyst") -> None:
        manifest = gee_manifest(self.manifests, 1)
        manifest.write_text(manifest.read_text().replace(old, new))

    def gee(self) -> dict[str, Timing]:
        self.once("git", "init", "--quiet", "--initial-branch=main")
        self.once("git", "config", "gc.auto", "0")
        self.commit()
        found = {APPLY: self.median(GEE, "apply", before=lambda: self.empty(self.home))}
        found[SAME] = self.median(GEE, "diff")
        found[VALIDATE] = self.median(GEE, "validate")
        self.edit()
        found[EDITED] = self.median(GEE, "diff", status=1)
        self.once("git", "switch", "--quiet", "--create", "topic")
        self.commit()
        found[REVIEW] = self.median(GEE, "diff", "--base", "main", "--head", "topic", status=1)
        self.once("git", "switch", "--quiet", "main")
        return found

    def chezmoi(self) -> dict[str, Timing]:
        folder = self.folder / "chezmoi"
        command = peers.chezmoi(folder, self.home)
        apply = self.median(*command, "apply", before=lambda: self.empty(folder / "target", folder / "state"))
        self.once(*command, "verify")
        return {"chezmoi apply": apply, "chezmoi diff": self.median(*command, "diff")}

    def tofu(self) -> dict[str, Timing]:
        folder = self.folder / "tofu"
        command = "tofu", f"-chdir={folder}"
        peers.write_tofu(folder, self.manifests)
        self.once(*command, "init")
        self.once(*command, "apply", "-auto-approve")
        self.edit()
        peers.write_tofu(folder, self.manifests)
        return {"tofu plan": self.median(*command, "plan", "-detailed-exitcode", status=2)}


def row(what: str, ours: Timing, peer: str, theirs: Timing, most: float, megabytes: float = 0) -> str:
    ratio = ours.seconds / theirs.seconds
    met = ratio <= most and (not megabytes or ours.megabytes <= megabytes)
    target = f"{most:g}" + (f", {megabytes:g} MB" if megabytes else "")
    cells = what, f"{ours.seconds:.2f} s", f"{ours.megabytes:.0f} MB", f"{peer}, {theirs.seconds:.2f} s"
    return f"| {' | '.join(cells)} | {ratio:.2f} | {target} | {'met' if met else '**missed**'} |"


def against_the_targets(scratch: Path, runs: int) -> Iterator[str]:
    yield "| Case | Time | Memory | Beside | Ratio | Target | |\n|---|---|---|---|---|---|---|"
    bench = Bench(scratch / "thousand", runs, 1_000)
    ours, theirs = bench.gee(), bench.chezmoi() | bench.tofu()
    targets = [(APPLY, "chezmoi apply", 0.7), (SAME, "chezmoi diff", 1.0), (EDITED, "tofu plan", 0.2)]
    for what, peer, most in (*targets, (VALIDATE, "tofu plan", 0.2), (REVIEW, "tofu plan", 0.3)):
        yield row(f"1,000 Gees: {what}", ours[what], f"`{peer}`", theirs[peer], most)
    bench = Bench(scratch / "ten", runs * 3, 10)
    yield row(f"10 Gees: {EDITED}", bench.gee()[EDITED], "`tofu plan`", bench.tofu()["tofu plan"], 2.5)
    for label, big_team in (("10,000 Gees", 0), ("10,000 Gees, 5,000 in one team", 5_000)):
        large = Bench(scratch / f"large-{big_team}", min(runs, 3), 10_000, big_team).gee()
        for what in ROWS:
            yield row(f"{label}: {what}", large[what], "1,000 Gees", ours[what], 11, 600)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--gees", type=int, help="time gee alone, with this many Gees")
    parser.add_argument("--runs", type=int, default=5, help="each time is the median of this many")
    given = parser.parse_args()
    if not given.gees and not all(shutil.which(peer, path=PATH) for peer in ("chezmoi", "tofu")):
        sys.exit("chezmoi and tofu must be on PATH; conda-forge has them as chezmoi and opentofu")
    with tempfile.TemporaryDirectory() as scratch:
        if given.gees:
            for what, timing in Bench(Path(scratch), given.runs, given.gees).gee().items():
                print(f"{what:30}{timing.seconds:7.2f} s{timing.megabytes:6.0f} MB")
        else:
            for line in against_the_targets(Path(scratch), given.runs):
                print(line, flush=True)


if __name__ == "__main__":
    main()
