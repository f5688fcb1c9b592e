"""Times a sandbox's start with an image and without: `python -m benchmarks.images`."""

import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from reconciler.sandbox.images import root
from tests.support.images import bare, layer, pulled, shared_registry, toolchain
from tests.support.workspace import Bench

RUNS, MOST_TIMES = 15, 1.5
# So that it has as many places to mount as a distribution's image.
FOLDERS = "boot media mnt run sbin srv sys var/backups var/cache var/local var/log var/opt var/spool var/tmp"


def start(bench: Bench, image: str | None, repos: list[str]) -> float:
    """From finding the image to the end of the first command, as in a process that has started none."""
    root._linking.cache_clear()
    root._git_core.cache_clear()
    began = time.perf_counter()
    with (
        pulled(bench.environ, image) if image else nullcontext() as bench.image,
        bench.open(repos=repos) as hands,
    ):
        hands.sh("true")
        return time.perf_counter() - began


def main() -> None:
    folders = layer({f"{folder}/kept": "" for folder in FOLDERS.split()})
    image, met = shared_registry().push(bare(), toolchain(), folders), True
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for case, repos in {"no repo": [], "one repo": [bench.upstream.url]}.items():
            _, *rounds = [[start(bench, each, repos) for each in (None, image)] for _ in range(RUNS + 1)]
            without, within = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
            ratio = within / without
            print(
                f"{case}: {without:.0f} ms, and {within:.0f} ms in an image: {ratio:.2f} times (target 1.5)"
            )
            met &= ratio <= MOST_TIMES
    sys.exit(not met)


if __name__ == "__main__":
    main()
