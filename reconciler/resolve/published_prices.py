"""What models cost by their makers' lists, from the installed `genai-prices`."""

from decimal import Decimal
from functools import cache


def published_usd(model: str, **tokens: int) -> Decimal:
    """Raises LookupError for a model that is not listed."""
    from genai_prices import Usage, calc_price

    return calc_price(Usage(**tokens), model, provider_id="anthropic").total_price


@cache
def published_window(model: str) -> int | None:
    from genai_prices import Usage, calc_price

    return calc_price(Usage(input_tokens=1), model, provider_id="anthropic").model.context_window
