"""Faults of release 0.1.0, put back by monkeypatch, to show that the rules can fail and seeds find them."""

import re

from reconciler.runtime.activation.lifecycle import close
from reconciler.runtime.features.triggers import access, feature, queue
from reconciler.runtime.scheduler.decisions import RESTORED
from reconciler.runtime.scheduler.restoring import Restoration
from reconciler.runtime.state import activations, transfer
from reconciler.runtime.workspace import mirror


def _interrupt_running(restoration, backup):
    for running in activations.with_status(backup, "running"):
        close(backup, running, "interrupted", RESTORED, restoration.now)


def restore_forgets(patch):
    """A restore goes back to the backup in all but money. A loss still pauses: see the next."""

    def merge(restoration, backup, current):
        _interrupt_running(restoration, backup)
        transfer.copy_later_spend(current, backup, restoration.taken_at or restoration.now)
        transfer.copy_records(backup, current)

    def hold(restoration, backup):
        _interrupt_running(restoration, backup)
        restoration._pause(backup)

    patch.setattr(Restoration, "merge", merge)
    patch.setattr(Restoration, "hold", hold)


def loss_does_not_pause(patch):
    patch.setattr(Restoration, "_pause", lambda restoration, backup: None)


def markers_need_the_database(patch):
    """A post is known again only by its objective's uid, which is new when the event is found again."""
    for module in (access, queue):
        patch.setattr(module, "is_lasting", lambda key: False)


def outage_is_an_interruption(patch):
    """An activation counts as a try even if it never got as far as its event."""
    before_end = feature.TriggersFeature.before_end

    def as_if_begun(self, run, ending):
        run.states.of(access.Answering).has_begun = True
        before_end(self, run, ending)

    patch.setattr(feature.TriggersFeature, "before_end", as_if_begun)


def outage_is_a_failure(patch):
    """And git is the first to meet the outage, which it takes for any other error."""
    outage_is_an_interruption(patch)
    patch.setattr(feature.TriggersFeature, "before_workspace", lambda self, run: ())
    patch.setattr(mirror, "_OUTAGE", re.compile("(?!)"))


FAULTS = {
    put_back.__name__: put_back
    for put_back in (
        restore_forgets,
        loss_does_not_pause,
        markers_need_the_database,
        outage_is_an_interruption,
        outage_is_a_failure,
    )
}
