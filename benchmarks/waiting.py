"""Times the commands that people wait for most, beside another release, and prints a Markdown table.

python -m benchmarks.waiting [--beside REF_OR_FOLDER] [diff] [run] [review]

The two sides of each ratio run in turn. A time is the median of its runs, and memory is the highest peak.
`diff` needs chezmoi on PATH, or in .tools/bin.
"""

import argparse
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import beside
from benchmarks.reconcile import PATH, Bench, Case, in_turn
from tests.support.model import ScriptedModel, say

Releases = Sequence[beside.Release]
MEASURES = {"Time": ("seconds", "{:.2f} s"), "CPU": ("cpu_seconds", "{:.2f} s")}
MEASURES["Memory"] = "megabytes", "{:.0f} MB"


def rows(what: str, ours: Case, peer: str, theirs: Case, targets: dict[str, float]) -> Iterator[str]:
    for measure, (attribute, form) in MEASURES.items():
        mine, other = getattr(ours, attribute), getattr(theirs, attribute)
        most, verdict = targets.get(measure), ""
        if most:
            verdict = "met" if mine / other <= most else "**missed**"
        figures = form.format(mine), f"{peer}, {form.format(other)}", f"{mine / other:.2f}"
        cells = what, len(ours.times), measure, *figures, most or "", verdict
        yield f"| {' | '.join(map(str, cells))} |"


def in_applied_homes(bench: Bench, releases: Releases, *arguments: str, status: int = 0) -> list[Case]:
    """The same command of each release, each in a home that it has applied itself."""
    cases = []
    for release, home in zip(releases, (bench.home, bench.folder / "their-home"), strict=True):
        bench.once(*release.gee, "apply", "--home", str(home))
        cases.append(Case(bench, (*release.gee, *arguments, "--home", str(home)), status))
    return cases


def diff(folder: Path, releases: Releases) -> Iterator[str]:
    bench, what = Bench(folder, 1_000), "1,000 Gees: `diff`, one Gee edited"
    bench.revert()
    ours, theirs = in_applied_homes(bench, releases, "diff", status=1)
    chezmoi = bench.chezmoi_diff()
    bench.edit()
    in_turn([(ours, theirs, chezmoi)], 11)
    yield from rows(what, ours, releases[1].name, theirs, {"Time": 0.65})
    yield from rows(what, ours, "`chezmoi diff`", chezmoi, {"Time": 2})


def run(folder: Path, releases: Releases) -> Iterator[str]:
    """The model answers at once and calls no tool. The first run, which makes the database, is not timed."""
    bench = Bench(folder, 10)
    for team in (bench.manifests / "teams").iterdir():  # Their repos do not exist.
        team.write_text(re.sub(r"  repos: .*\n", "", team.read_text()))
    with ScriptedModel(then=say("Done.")) as model:
        bench.environ |= model.env
        ours, theirs = in_applied_homes(bench, releases, "run", "gee-1", "-m", "Look around.")
        for case in (ours, theirs):
            bench.once(*case.command)
        in_turn([(ours, theirs)], 5)
    yield from rows("One `gee run`", ours, releases[1].name, theirs, {"CPU": 0.8})


def review(folder: Path, releases: Releases) -> Iterator[str]:
    bench, what = Bench(folder, 10_000), "10,000 Gees: `diff --base --head`, one Gee edited"
    arguments = "diff", "--base", "main", "--head", "topic"
    ours, theirs = (Case(bench, (*release.gee, *arguments), 1) for release in releases)
    in_turn([(ours, theirs)], 3)
    yield from rows(what, ours, releases[1].name, theirs, {"Time": 0.5, "Memory": 0.5})


CASES = {"diff": diff, "run": run, "review": review}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    beside.add_argument(parser)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="diff, run or review (default: all)")
    given = parser.parse_args()
    wanted = given.cases or list(CASES)
    if unknown := set(wanted) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}")
    if "diff" in wanted and not shutil.which("chezmoi", path=PATH):
        sys.exit("chezmoi must be on PATH; conda-forge has it")
    print("| Case | Runs | Measure | Result | Beside | Ratio | Target | |\n|---|---|---|---|---|---|---|---|")
    with beside.releases(given.beside) as releases, tempfile.TemporaryDirectory() as scratch:
        for name in wanted:
            for line in CASES[name](Path(scratch, name), releases):
                print(line, flush=True)


if __name__ == "__main__":
    main()
