"""What may follow the text of a chat prompt."""

from kognisant_lsp.core.base.wire import WireModel


class CompletionItem(WireModel):
    text: str
    detail: str = ""


class Completions(WireModel):
    replaces: str = ""
    """The end of the prompt that an item takes the place of."""
    items: list[CompletionItem] = []
