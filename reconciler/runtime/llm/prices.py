"""Which model a call goes to, and what it costs."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from reconciler.diagnostics import GeeError, suggest
from reconciler.resolve.models import ALIASES, declared, fleet_prices, model_id
from reconciler.resolve.published_prices import published_usd, published_window
from reconciler.resources.specs import FleetSpec, Price
from reconciler.runtime.state.spend import MICRO, Tokens

ASSUMED_WINDOW = 200_000
CACHE_WRITE = Decimal("1.25")
CACHE_READ = Decimal("0.1")
# Anthropic charges this much more for inference that is kept in the United States.
US_ONLY, US_ONLY_RATE = "us", Decimal("1.1")
# From this generation on, Claude thinks by default, and its thinking counts against `max_tokens`.
_THINKS = re.compile(r"claude-[a-z]+-([5-9]|\d\d)(?!\d)")


@dataclass(frozen=True)
class Model:
    name: str
    id: str
    window: int
    price: Price | None
    """The Fleet's price under this name. Without one, the published price holds."""
    other_prices: tuple[Price, ...] = ()
    """The Fleet's prices for the same model under other names. The highest of all holds."""

    @property
    def thinks(self) -> bool:
        return bool(_THINKS.search(self.id))

    def cost(self, tokens: Tokens, geo: str = "") -> int:
        """In millionths of a dollar, rounded up."""
        own = _at(self.price, tokens) if self.price else self._published(tokens)
        highest = max([own, *(_at(price, tokens) for price in self.other_prices)])
        return math.ceil(highest * (US_ONLY_RATE if geo == US_ONLY else 1))

    def worst_case(self, input_tokens: int, output_tokens: int, geo: str = "") -> int:
        """Input is dearest when all of it is written to the cache."""
        return self.cost(Tokens(input=input_tokens, written=input_tokens, output=output_tokens), geo)

    def _published(self, tokens: Tokens) -> Decimal:
        usd = published_usd(
            self.id,
            input_tokens=tokens.input,
            cache_write_tokens=tokens.written,
            cache_read_tokens=tokens.cached,
            output_tokens=tokens.output,
        )
        return usd * MICRO


def _at(price: Price, tokens: Tokens) -> Decimal:
    plain = tokens.input - tokens.written - tokens.cached
    weighted = plain + tokens.written * CACHE_WRITE + tokens.cached * CACHE_READ
    return weighted * Decimal(str(price.input)) + tokens.output * Decimal(str(price.output))


def find_model(settings: FleetSpec, name: str) -> Model:
    """A model by its name as written: one of the Fleet's `models`, an alias of ours, or an id."""
    alias, sent_as = declared(settings, name), model_id(settings, name)
    price, others = alias.usd_per_mtok, tuple(fleet_prices(settings, name).values())
    try:
        window = published_window(sent_as)
    except LookupError:
        if not others:
            raise _unpriced(name, settings) from None
        price, window = price or others[0], None
    return Model(name, sent_as, alias.context_window or window or ASSUMED_WINDOW, price, others)


def _unpriced(name: str, settings: FleetSpec) -> GeeError:
    remedy = f"give it one in the Fleet: models: {{{name}: {{usd_per_mtok: {{input: N, output: N}}}}}}"
    hint = suggest(name, {*ALIASES, *settings.models} - {name})
    return GeeError(
        f"the model '{name}' has no known price, so its spend could not be bounded",
        f"{hint} If not, {remedy}" if hint else remedy,
    )
