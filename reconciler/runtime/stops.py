"""The ways that an activation ends early."""

from reconciler.runtime.state.activations import Status


class Stop(Exception):
    """A limit was reached. The message says which."""

    status: Status = "stopped"


class OutOfBudget(Stop):
    pass


class Cancelled(Stop):
    status: Status = "cancelled"
