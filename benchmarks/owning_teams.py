"""Times `gee diff` after one edit, in a fleet whose 50 teams own their folders and in one whose teams do not.

python -m benchmarks.owning_teams [RUNS]

The two fleets have the same files, but for the line `owns` in each Team.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.fleet import HEADER, TEAMS, gee_manifest
from benchmarks.reconcile import GEE, Bench, Case, in_turn, row, warm_up

GEES = 1_000
TARGET = 1.1
SHARED = {
    "Guardrail": "spec:\n  applies_to: {{teams: [{team}]}}\n  resource_limits: {{max_cost_usd_per_day: 8}}\n",
    "Objective": "spec:\n  title: Check the figures\n  assign: {{teams: [{team}]}}\n",
}


def in_folders(manifests: Path, *, owned: bool) -> None:
    """Each team gets a folder with its Gees, a Guardrail and an Objective."""
    for number in range(TEAMS):
        team = f"team-{number}"
        folder = manifests / "folders" / team
        folder.mkdir(parents=True)
        for gee in (gee_manifest(manifests, member) for member in range(number, GEES, TEAMS)):
            gee.rename(folder / gee.name)
        for kind, spec in SHARED.items():
            text = HEADER.format(kind=kind, name=team) + spec.format(team=team)
            (folder / f"{kind.lower()}.yaml").write_text(text)
        with (manifests / "teams" / f"{team}.yaml").open("a") as file:
            file.write("  shared_max_cost_usd_per_day: 30\n")
            if owned:
                file.write(f"  owns: ../folders/{team}/\n")


def cases(scratch: Path, *, owned: bool) -> dict[str, Case]:
    bench = Bench(scratch, GEES)
    in_folders(bench.manifests, owned=owned)
    bench.once(GEE, "apply")
    gee, guardrail = (bench.manifests / "folders/team-1" / name for name in ("gee-1.yaml", "guardrail.yaml"))
    originals = {file: file.read_text() for file in (gee, guardrail)}

    def editing(edited: Path, old: str, new: str) -> Callable[[], None]:
        def edit() -> None:
            for file, text in originals.items():
                file.write_text(text.replace(old, new) if file == edited else text)

        return edit

    return {
        "one Gee edited": Case(bench, (GEE, "diff"), 1, editing(gee, "Data analyst", "Senior analyst")),
        "one Guardrail edited": Case(bench, (GEE, "diff"), 1, editing(guardrail, "day: 8", "day: 9")),
    }


def main(runs: int = 15) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        warm_up(Path(scratch))
        owned, plain = cases(Path(scratch, "owned"), owned=True), cases(Path(scratch, "plain"), owned=False)
        in_turn([(owned[what], plain[what]) for what in owned], runs)
    for what, case in owned.items():
        print(
            row(
                f"{GEES:,} Gees, {TEAMS} owning teams: `diff`, {what}", case, "no `owns`", plain[what], TARGET
            )
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
