"""The ways in which a forge fails, whichever it is."""

from reconciler.diagnostics import Unavailable


class ForgeError(Unavailable):
    """The forge refused, or could not be reached."""

    def __init__(self, message: str, remedy: str = "", status: int | None = None) -> None:
        super().__init__(message, remedy)
        self.status = status
        """The forge's own code, for its adapter. Other callers go by the class."""


class Unreachable(ForgeError):
    """Any other request would fail too: the forge is down, or does not take the token."""


class NotPermitted(ForgeError):
    """The token lacks a permission."""


class Missing(ForgeError):
    """It does not exist, or the token may not see it."""


class Rejected(ForgeError):
    """The forge will not take what was sent."""


class OutOfQuota(Unreachable):
    pass


class RateLimited(OutOfQuota):
    def __init__(self, seconds: float) -> None:
        super().__init__("the forge's rate limit is used up", f"try again in {seconds:,.0f} seconds")
        self.seconds = seconds


class QuotaLow(OutOfQuota):
    def __init__(self, remaining: int, limit: int, seconds: float) -> None:
        super().__init__(
            f"the forge's rate limit is running low ({remaining:,} of {limit:,} requests are left), "
            f"so polling waits {seconds:,.0f} seconds",
            "nothing is lost; if it keeps happening, give gee an account or a GitHub App of its own",
        )


class AnswerLost(Exception):
    """A timeout, a broken connection or a server error: the forge may or may not have acted."""

    def __init__(self, error: ForgeError) -> None:
        self.error = error
