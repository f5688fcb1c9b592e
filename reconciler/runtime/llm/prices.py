"""Which model a call goes to, and what it costs."""

import math
from dataclasses import dataclass
from decimal import Decimal

from genai_prices import Usage, calc_price

from reconciler.diagnostics import GeeError, suggest
from reconciler.resources.gee import DEFAULT_MODEL, Profile
from reconciler.resources.specs import FleetSpec, ModelAlias, Price
from reconciler.runtime.state.spend import MICRO, Tokens

# The newest of each family that has a published price.
ALIASES = {"sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5", "haiku": "claude-haiku-5-5"}
ASSUMED_WINDOW = 200_000
CACHE_WRITE = Decimal("1.25")
CACHE_READ = Decimal("0.1")


@dataclass(frozen=True)
class Model:
    name: str
    id: str
    window: int
    price: Price | None
    """The Fleet's price. Without one, the published price holds."""

    def cost(self, tokens: Tokens) -> int:
        """In millionths of a dollar, rounded up."""
        if self.price is None:
            usage = Usage(
                input_tokens=tokens.input,
                cache_write_tokens=tokens.written,
                cache_read_tokens=tokens.cached,
                output_tokens=tokens.output,
            )
            return math.ceil(calc_price(usage, self.id, provider_id="anthropic").total_price * MICRO)
        plain = tokens.input - tokens.written - tokens.cached
        weighted = plain + tokens.written * CACHE_WRITE + tokens.cached * CACHE_READ
        return math.ceil(
            weighted * Decimal(str(self.price.input)) + tokens.output * Decimal(str(self.price.output))
        )

    def worst_case(self, input_tokens: int, output_tokens: int) -> int:
        """Input is dearest when all of it is written to the cache."""
        return self.cost(Tokens(input=input_tokens, written=input_tokens, output=output_tokens))


def model_name(gee: Profile, wanted: str | None = None) -> str:
    return gee.model_clamp or wanted or gee.model or DEFAULT_MODEL


def find_model(settings: FleetSpec, name: str) -> Model:
    """A model by its name as written: one of the Fleet's `models`, an alias of ours, or an id."""
    declared = settings.models.get(name, ModelAlias())
    target = declared.id or name
    model_id = ALIASES.get(target, target)
    try:
        window = calc_price(Usage(input_tokens=1), model_id, provider_id="anthropic").model.context_window
    except LookupError:
        if declared.usd_per_mtok is None:
            raise _unpriced(name, settings) from None
        window = None
    return Model(name, model_id, window or ASSUMED_WINDOW, declared.usd_per_mtok)


def _unpriced(name: str, settings: FleetSpec) -> GeeError:
    remedy = f"give it one in the Fleet: models: {{{name}: {{usd_per_mtok: {{input: N, output: N}}}}}}"
    hint = suggest(name, {*ALIASES, *settings.models} - {name})
    return GeeError(
        f"the model '{name}' has no known price, so its spend could not be bounded",
        f"{hint} If not, {remedy}" if hint else remedy,
    )
