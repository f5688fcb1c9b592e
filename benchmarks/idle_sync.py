"""For `reconcile.py`: follows the current folder, and prints the seconds of a round and of a fetch."""

import statistics
import sys
from timeit import repeat

from reconciler.actor import Actor
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Terms
from reconciler.operations.sync.follower import Target, following

if __name__ == "__main__":
    with Home() as home, following(home, Actor.local(), Target(".", "gee/sync"), Terms()) as follower:
        assert follower.sync().state == "synced"
        for step in (follower.sync, follower.mirror.fetch):
            print(statistics.median(repeat(step, number=1, repeat=int(sys.argv[1]))))
