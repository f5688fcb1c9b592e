"""Who may text a Gee."""

from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.selectors import selects
from reconciler.resources.specs import Sms


def senders_for(sms: Sms | None, gee: EffectiveGee) -> tuple[str, ...]:
    if sms and (gee.is_prime if sms.gees is None else selects(sms.gees, gee)):
        return sms.senders
    return ()
