"""`reconciler.api.views`: the types of the results. It imports the runtime, so `api` loads it on demand."""

from reconciler.daemon.status import DaemonStatus
from reconciler.daemon.tick import Tick
from reconciler.operations.activations import Activation, Recording, Tally, Transcript
from reconciler.operations.approvals import Approval
from reconciler.operations.audit import LogEntry
from reconciler.operations.backups import BackedUp, Restored
from reconciler.operations.budgets import Budget
from reconciler.operations.decisions import Decided
from reconciler.operations.directory import GeeSummary, Group
from reconciler.operations.doctor import Finding
from reconciler.operations.hooks import PollRequested
from reconciler.operations.identity import (
    Beliefs,
    BeliefsReset,
    Document,
    Identity,
    IdentityExport,
    IdentitySnapshot,
    Subconscious,
)
from reconciler.operations.memories import Memory, MemoryAdded, MemoryForgotten
from reconciler.operations.messages import Dismissed, Message, Messages, Sent
from reconciler.operations.needs import Need
from reconciler.operations.objectives import Note, Objective, ObjectiveDetails
from reconciler.operations.outcomes import Outcomes, OutcomesRow, Rating
from reconciler.operations.pauses import PauseChange
from reconciler.operations.reconcile.history import Gain, RevisionDetails, RevisionSummary
from reconciler.operations.reconcile.policy import PinnedPolicy
from reconciler.operations.reconcile.removal import Archive
from reconciler.operations.results import Page, View
from reconciler.operations.rollouts import RolloutSide, RolloutStatus
from reconciler.operations.runs import Cancellation, Reset, RunPreview, RunRequested, RunResult
from reconciler.operations.sessions import Ledger, SessionSummary, Turn
from reconciler.operations.status import FleetStatus, GeeStatus, HostStatus, LastResult, Problem
from reconciler.operations.sync.health import SyncStatus
from reconciler.operations.testing.drafting import DraftTest
from reconciler.operations.testing.reports import ReportRow
from reconciler.operations.testing.results import RecordedResult, TestReport, TestResult, TestRun
from reconciler.operations.triggers import Cause, Fired, Quote
from reconciler.operations.usage import GeeUsage, MonthlyPoolUsage, PoolUsage, Usage, UsageRow

__all__ = [
    "Activation",
    "Approval",
    "Archive",
    "BackedUp",
    "Beliefs",
    "BeliefsReset",
    "Budget",
    "Cancellation",
    "Cause",
    "DaemonStatus",
    "Decided",
    "Dismissed",
    "Document",
    "DraftTest",
    "Finding",
    "Fired",
    "FleetStatus",
    "Gain",
    "GeeStatus",
    "GeeSummary",
    "GeeUsage",
    "Group",
    "HostStatus",
    "Identity",
    "IdentityExport",
    "IdentitySnapshot",
    "LastResult",
    "Ledger",
    "LogEntry",
    "Memory",
    "MemoryAdded",
    "MemoryForgotten",
    "Message",
    "Messages",
    "MonthlyPoolUsage",
    "Need",
    "Note",
    "Objective",
    "ObjectiveDetails",
    "Outcomes",
    "OutcomesRow",
    "Page",
    "PauseChange",
    "PinnedPolicy",
    "PollRequested",
    "PoolUsage",
    "Problem",
    "Quote",
    "Rating",
    "RecordedResult",
    "Recording",
    "ReportRow",
    "Reset",
    "Restored",
    "RevisionDetails",
    "RevisionSummary",
    "RolloutSide",
    "RolloutStatus",
    "RunPreview",
    "RunRequested",
    "RunResult",
    "Sent",
    "SessionSummary",
    "Subconscious",
    "SyncStatus",
    "Tally",
    "TestReport",
    "TestResult",
    "TestRun",
    "Tick",
    "Transcript",
    "Turn",
    "Usage",
    "UsageRow",
    "View",
]
