"""How long to wait before trying again."""

import random
from typing import NamedTuple


class Backoff(NamedTuple):
    """A pause, in seconds, that doubles with each failure in a row."""

    first: float
    longest: float
    jitter: float = 0
    """The largest share that is taken off at random, so that those who failed together spread out."""

    def after(self, failures: int) -> float:
        """The pause after this many failures, counted from 1."""
        doublings = min(failures - 1, 64)  # More would overflow in the end.
        return min(self.first * 2.0**doublings, self.longest) * random.uniform(1 - self.jitter, 1)
