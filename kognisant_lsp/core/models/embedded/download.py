"""Gets a catalogue model into the store, never without the user's consent."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded import catalogue
from kognisant_lsp.core.models.embedded.catalogue import CatalogueEntry, format_size
from kognisant_lsp.core.models.embedded.child import ChildProcess, HubRefusal
from kognisant_lsp.core.models.embedded.store import ModelStore

OTHER_WAYS = "start a local server such as Ollama, set KOGNISANT_BASE_URL, or name a GGUF file of your own as the model"


def describe_download(model: CatalogueEntry) -> str:
    facts = f"{format_size(model.download_bytes)}, {model.licence} licence"
    if model.conversion:
        facts += f", converted once to a {format_size(model.conversion.gguf_bytes)} file"
    if model is catalogue.TINY:
        facts += ", too small for real work"
    return f"{model.name} ({facts}) from huggingface.co/{model.repository}"


@dataclass(frozen=True)
class ModelDownloader:
    """Asks for consent, and has a child process download a model."""

    store: ModelStore
    consent: Callable[[str], Awaitable[bool]]
    report: Callable[[str], None]

    async def or_its_fallback(self, default: CatalogueEntry, available_bytes: int) -> CatalogueEntry:
        """Fetch `default` or, if the hub refuses that, a model that it has been seen to serve."""
        fallback = catalogue.choose_fallback(available_bytes)
        if default is fallback:
            return await self.exactly(default)
        try:
            await self._fetch(default, f"Download {describe_download(default)}?")
        except HubRefusal as refusal:
            self.report(str(refusal))
            return await self.exactly(fallback, f"{refusal}; download {describe_download(fallback)} instead?")
        return default

    async def exactly(self, model: CatalogueEntry, question: str | None = None) -> CatalogueEntry:
        try:
            await self._fetch(model, question or f"Download {describe_download(model)}?")
        except HubRefusal as refusal:
            raise ModelError(f"{refusal}; {OTHER_WAYS}.", detail=refusal.detail) from refusal
        return model

    async def _fetch(self, model: CatalogueEntry, question: str) -> None:
        if self.store.has(model):
            return
        if not await self.consent(question):
            raise ModelError(f"{model.name} was not downloaded; to work without it, {OTHER_WAYS}.")
        job = {"model": model.name, "home": str(self.store.home)}
        child = await ChildProcess.start("fetch_child", job, self.store.log_file("fetch"))
        try:
            await child.result(self.report, f"Fetching {model.name}")
        finally:
            await child.stop()
