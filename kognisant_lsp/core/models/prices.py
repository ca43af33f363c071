"""Looks up a hosted model's window and prices in genai-prices' offline data, which is slow to import."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kognisant_lsp.core.base.messages import Usage
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.profile import strong_model_name
from kognisant_lsp.core.models.providers import PROVIDERS

if TYPE_CHECKING:
    from datetime import datetime

    from genai_prices.types import ModelInfo, Provider


@dataclass(frozen=True)
class PriceListing:
    """One model's entry in the price list."""

    provider: "Provider"
    model: "ModelInfo"

    @property
    def window(self) -> int | None:
        return self.model.context_window

    def dollars(self, usage: Usage, now: "datetime") -> float:
        import genai_prices

        cached = min(usage.cached_tokens, usage.input_tokens)  # The library refuses parts that exceed the whole.
        priced = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=min(usage.cache_write_tokens, usage.input_tokens - cached),
        )
        return float(self.model.calc_price(priced, self.provider, genai_request_timestamp=now).total_price)


def find_listing(entry: ModelSettings) -> PriceListing | None:
    """Find a model at its provider or address, or else, behind a gateway, at its maker. Call it on a thread."""
    from genai_prices.data_snapshot import get_snapshot

    name = entry.name.removeprefix("models/")
    searches = [(name, PROVIDERS[entry.provider].price_list, None) if entry.provider else (name, None, entry.base_url)]
    if makers_name := strong_model_name(name):
        searches.append((makers_name, None, None))
    for model, provider_id, url in searches:
        try:
            return PriceListing(*get_snapshot().find_provider_model(model, None, provider_id, url))
        except LookupError:
            continue
    return None
