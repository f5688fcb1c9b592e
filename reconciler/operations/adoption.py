"""What adopting a Gee does to its authority."""

from reconciler.home.stored import StoredFleet
from reconciler.plan.model import Plan
from reconciler.resolve.fleet import ResolvedFleet


def judge_adopted(plan: Plan, applied: StoredFleet, after: ResolvedFleet) -> Plan:
    return plan
