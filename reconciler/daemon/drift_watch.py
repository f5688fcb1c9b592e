"""Telling people of drift on a host where no `sync` repairs it. It changes nothing in the home."""

from reconciler.home.live import LiveFiles
from reconciler.layout.paths import join, root_of
from reconciler.operations.reconcile.history import propose_rollback
from reconciler.operations.reconcile.planning import undisturbed
from reconciler.plan.model import Change
from reconciler.plan.records import untouched
from reconciler.runtime.host import Host
from reconciler.runtime.notices import drift_wording, queue_notice
from reconciler.runtime.state import events
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE
from reconciler.runtime.state.payloads import Drifted
from reconciler.text import listing

CHECK_SECONDS = 900
_EDITED = "Edited in the home: {}. `gee diff` shows how, and `gee apply` repairs it."


class DriftWatch:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._judged: dict[str, str | None] = {}

    def check(self) -> None:
        """Other bytes need not be drift, and only a plan can tell. It is slow, so it waits for an edit."""
        fleet = self._host.fleet()
        if not any("drift" in hook.events for hook in fleet.settings.notify):
            return
        edits = self._edits()
        if edits and edits != self._judged:
            proposal = undisturbed(self._host.home, lambda home: propose_rollback(home, fleet.revision))
            if proposal is None or proposal.unfinished or proposal.before.number != fleet.revision:
                return
            if drifted := proposal.plan.drifted:
                self._tell(drifted)
        self._judged = edits

    def _edits(self) -> dict[str, str | None]:
        live, edits = LiveFiles(self._host.home), {}
        for key, row in self._host.fleet().stored.rows.items():
            for name, written in row.files.items():
                path = join(root_of(*key) or "", name)
                if not untouched(found := live.read(path), written):
                    edits[path] = found.digest if found else None
        return edits

    def _tell(self, drifted: list[Change]) -> None:
        """Once in a revision, however many daemons find it."""
        host, fleet = self._host, self._host.fleet()
        text = _EDITED.format(listing(str(change.key) for change in drifted))
        with host.database.write() as connection:
            earlier = events.find(connection, gee_uids=[EVERYONE], last=100)
            if any((alert.revision, alert.summary) == (fleet.revision, text) for alert in earlier):
                return
            source = Source(EVERYONE, EVERYONE, "", fleet.revision)
            events.record(connection, source, host.clock.now(), Drifted(), text)
            queue_notice(connection, host, source, "drift", *drift_wording(drifted, _EDITED))
