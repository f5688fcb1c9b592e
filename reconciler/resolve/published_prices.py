"""What models cost by their providers' lists, from the installed `genai-prices`."""

from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from reconciler.resolve.models import Endpoint, endpoint_of, family, model_id
from reconciler.resources.specs import FleetSpec

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_LISTS = {"bedrock": "aws", "vertex": "google", "foundry": "azure", "gemini": "google"}


def _priced(endpoint: Endpoint, model: str, tokens: dict[str, int]) -> "PriceCalculation":
    from genai_prices import Usage, calc_price

    if endpoint.provider == "openai" and endpoint.base_url:  # Many speak this API, each at its own prices.
        return calc_price(Usage(**tokens), model, provider_api_url=endpoint.base_url)
    return calc_price(Usage(**tokens), model, provider_id=_LISTS.get(endpoint.provider, endpoint.provider))


def published_usd(endpoint: Endpoint, model: str, **tokens: int) -> Decimal:
    """Raises LookupError for a model that is not listed."""
    return _priced(endpoint, model, tokens).total_price


@cache
def published_window(endpoint: Endpoint, model: str) -> int | None:
    return _priced(endpoint, model, {"input_tokens": 1}).model.context_window


def listed_id(settings: FleetSpec, name: str) -> str:
    """The model's id, or its plain one if only that has a published price."""
    try:
        published_window(endpoint_of(settings, name), model_id(settings, name))
    except LookupError:
        return family(settings, name)
    return model_id(settings, name)
