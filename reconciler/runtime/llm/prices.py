"""Which model a call goes to, and what it costs."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from reconciler.diagnostics import GeeError, suggest
from reconciler.resolve.models import (
    ALIASES,
    DEFAULT_ENDPOINT,
    Endpoint,
    declared,
    endpoint_of,
    family,
    fleet_prices,
    is_openais_own,
    is_openrouter,
    model_id,
)
from reconciler.resolve.published_prices import listed_id, published_usd, published_window
from reconciler.resources.specs import FleetSpec, Price
from reconciler.runtime.state.spend import MICRO, Tokens

ASSUMED_WINDOW = 200_000
CACHE_WRITE = Decimal("1.25")
CACHE_READ = Decimal("0.1")
# Anthropic charges this much more for inference that is kept in the United States.
US_ONLY, US_ONLY_RATE = "us", Decimal("1.1")
# Vertex charges as much more outside its global endpoint, for all but these older models.
REGIONAL_RATE = Decimal("1.1")
_ONE_PRICE_AT_VERTEX = re.compile(r"claude-(3.*|[a-z]+-4(-[01])?)")
# A router's hosts charge different prices. It may use any up to this many times the model's own.
ROUTER_HEADROOM = 2
OPENAI_MOST_TOOLS = 128
# These think by default, and their thinking counts against `max_tokens`.
_THINKS = re.compile(r"claude-[a-z]+-([5-9]|\d\d)(?!\d)|\bgpt-[5-9]|(^|/)o\d|gemini-(2\.5|[3-9])")


@dataclass(frozen=True)
class Model:
    name: str
    id: str
    window: int
    price: Price | None
    """The Fleet's price under this name. Without one, the published price holds."""
    other_prices: tuple[Price, ...] = ()
    """The Fleet's prices for the same model under other names. The highest of all holds."""
    endpoint: Endpoint = DEFAULT_ENDPOINT
    effort: str | None = None
    floor: str | None = None
    """Under a policy: an id whose published price, which may rise for long prompts, is the least."""
    regional: bool = False
    """Whether the host's region costs more than the published price."""
    most_tools: int | None = None
    routed: bool = False
    """Whether OpenRouter chooses its host."""

    @property
    def thinks(self) -> bool:
        return bool(self.effort or _THINKS.search(self.id))

    def cost(self, tokens: Tokens, geo: str = "") -> int:
        """In millionths of a dollar, rounded up."""
        claude = self.endpoint.speaks_messages_api
        # What others take off for a cached token is not known, so the Fleet's prices take off nothing.
        counted = tokens if claude else tokens._replace(cached=0)
        own = _at(self.price, counted) if self.price else self._published(self.id, tokens)
        with suppress(LookupError):
            own = max(own, self._published(self.floor, tokens)) if self.floor else own
        highest = max([own, *(_at(price, counted) for price in self.other_prices)])
        in_us = claude and geo == US_ONLY and not self.regional
        return math.ceil(highest * (US_ONLY_RATE if in_us else 1))

    def worst_case(self, input_tokens: int, output_tokens: int, geo: str = "") -> int:
        """Input is dearest when all of it is written to the cache."""
        cost = self.cost(Tokens(input=input_tokens, written=input_tokens, output=output_tokens), geo)
        return cost * ROUTER_HEADROOM if self.routed else cost

    def max_price(self, input_tokens: int) -> tuple[float, float]:
        """For a router: the dearest input and output, in dollars a million, that `worst_case` covers."""
        million = 1_000_000
        prompt = self.cost(Tokens(input=input_tokens))
        output = self.cost(Tokens(input=input_tokens, output=million)) - prompt
        return ROUTER_HEADROOM * prompt / input_tokens, ROUTER_HEADROOM * output / million

    def _published(self, model: str, tokens: Tokens) -> Decimal:
        usd = published_usd(
            self.endpoint,
            model,
            input_tokens=tokens.input,
            cache_write_tokens=tokens.written,
            cache_read_tokens=tokens.cached,
            output_tokens=tokens.output,
        )
        return usd * MICRO * (REGIONAL_RATE if self.regional else 1)


def _at(price: Price, tokens: Tokens) -> Decimal:
    plain = tokens.input - tokens.written - tokens.cached
    weighted = plain + tokens.written * CACHE_WRITE + tokens.cached * CACHE_READ
    return weighted * Decimal(str(price.input)) + tokens.output * Decimal(str(price.output))


def find_model(
    settings: FleetSpec, name: str, under_policy: bool = False, environ: Mapping[str, str] | None = None
) -> Model:
    """A model by its name as written: one of the Fleet's `models`, an alias of ours, or an id.

    Whoever pays for a call passes `environ`, since the host's region bears on the price.
    """
    alias, sent_as, endpoint = declared(settings, name), model_id(settings, name), endpoint_of(settings, name)
    price, others = alias.usd_per_mtok, tuple(fleet_prices(settings, name).values())
    try:
        window = published_window(endpoint, sent_as)
    except LookupError:
        if not others:
            raise _unpriced(name, settings) from None
        price, window = price or others[0], None
    floor = listed_id(settings, name) if under_policy and price else None
    window = alias.context_window or window or ASSUMED_WINDOW
    plain_id, region = family(settings, name), (environ or {}).get("CLOUD_ML_REGION", "global").strip()
    regional = endpoint.provider == "vertex" and region != "global"
    regional = regional and not _ONE_PRICE_AT_VERTEX.fullmatch(plain_id)
    most_tools = OPENAI_MOST_TOOLS if is_openais_own(plain_id) else None
    hosts_url = (environ or {}).get("OPENAI_BASE_URL", "").strip()
    routed = endpoint.provider in ("openai", "openrouter") and is_openrouter(
        endpoint.provider, endpoint.base_url or hosts_url
    )
    return Model(
        name, sent_as, window, price, others, endpoint, alias.effort, floor, regional, most_tools, routed
    )


def _unpriced(name: str, settings: FleetSpec) -> GeeError:
    remedy = f"give it one in the Fleet: models: {{{name}: {{usd_per_mtok: {{input: N, output: N}}}}}}"
    hint = suggest(name, {*ALIASES, *settings.models} - {name})
    return GeeError(
        f"the model '{name}' has no known price, so its spend could not be bounded",
        f"{hint} If not, {remedy}" if hint else remedy,
    )
