"""What following 5,000 pending acts takes of GitHub's quota: `python -m benchmarks.following_acts [HOURS]`.

The real poller asks the fake of GitHub once a minute, on a clock that is moved by hand. All the acts are due
at the start and nothing is cached, which is the worst case.
"""

import json
import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import func, insert, select

from reconciler import api
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.state.acts import Act, acts
from tests.support.activations import MovableClock, worker
from tests.support.github import HOURLY_REQUESTS
from tests.support.github_issues import GitHubWithIssues

ACTS = 5000


def pending_acts(github: GitHubWithIssues, clock: MovableClock, number: int) -> list[Act]:
    """Labels, comments, reviews and issues in equal parts, each on an item of its own."""
    made = []
    for index in range(number):
        kind = ("label", "comment", "review", "issue")[index % 4]
        add = github.add_proposal if kind == "review" else github.add_issue
        item, subject = add("someone", at="2026-01-01T00:00:00Z")["number"], "bug"
        if kind == "label":
            github.label(item, github.login, subject)
        elif kind == "comment":
            subject = github.add_comment(item, github.login, "Hello")["html_url"]
        elif kind == "review":
            github.add_review(item, github.login, "Hello")
            subject = github.reviews[item][0]["html_url"]
        place = {"repo": f"{github.url}/{github.name}", "number": item, "is_pull": kind == "review"}
        times = dict.fromkeys(("at", "due_at", "checked_at"), clock.now())
        made.append(
            Act(
                id=str(index),
                activation_id=str(index),
                gee_uid="g",
                kind=kind,
                subject=subject,
                **place,
                **times,
            )
        )
    return made


def measure(home: Path, github: GitHubWithIssues, number: int, minutes: int) -> tuple[int, int, float]:
    """The most requests that counted in any hour, how many acts were checked, and the longest poll."""
    clock, charged, longest = MovableClock(), [], 0.0
    start = clock.now()
    with open_host(home) as host, closing(ForgePolling(host)) as polling:
        host.clock = clock
        with host.database.write() as connection:
            connection.execute(insert(acts), [vars(act) for act in pending_acts(github, clock, number)])
        for minute in range(minutes):
            if minute % 60 == 0:
                github.remaining = HOURLY_REQUESTS
            clock.advance(minutes=1)
            before, began = github.remaining, time.monotonic()
            assert polling.poll() == []
            longest = max(longest, time.monotonic() - began)
            charged.append(before - github.remaining)
        with host.database.read() as connection:
            checked = connection.scalar(select(func.count()).where(acts.c.checked_at > start)) or 0
    return max(sum(charged[minute : minute + 60]) for minute in range(minutes)), checked, longest


if __name__ == "__main__":
    hours = int(sys.argv[1]) if sys.argv[1:] else 3
    with tempfile.TemporaryDirectory() as folder, GitHubWithIssues() as fake:
        for name in [name for name in os.environ if name.startswith(("GEE_", "GITHUB_"))]:
            del os.environ[name]
        os.environ.update(fake.env)
        manifest, home = Path(folder, "gee.yaml"), Path(folder, "home")
        manifest.write_text(json.dumps(worker()))
        api.apply(api.load(manifest), home)
        most, checked, longest = measure(home, fake, ACTS, hours * 60)
    print(f"{most} requests in the worst hour ({most / HOURLY_REQUESTS:.1%} of the quota)")
    print(f"{checked} of {ACTS} acts checked in {hours} hours; the longest poll took {longest:.1f} s")
