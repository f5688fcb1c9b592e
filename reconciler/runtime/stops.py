"""The ways that an activation ends early."""

from reconciler.runtime.state.activations import Status
from reconciler.runtime.state.spend import Cap


class Stop(Exception):
    """A limit was reached. The message says which."""

    status: Status = "stopped"
    is_own_limit = False
    """Whether the limit is one for each activation, which says something of how the Gee works."""

    def __init__(self, message: str, remedy: str = "") -> None:
        """With a `remedy`, `status` and `doctor` show it: waiting will not mend it."""
        super().__init__(message)
        self.remedy = remedy


class AtLimit(Stop):
    is_own_limit = True


class OutOfBudget(Stop):
    def __init__(self, message: str, cap: Cap, remedy: str = "") -> None:
        super().__init__(message, remedy)
        self.cap, self.is_own_limit = cap, cap.scope == "activation"


class Cancelled(Stop):
    status: Status = "cancelled"
