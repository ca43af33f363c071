"""Keeps images that a model cannot take out of its requests, so that one image never ends a conversation."""

from collections.abc import Sequence
from dataclasses import replace

from kognisant_lsp.core.base.messages import ImagePart, Message, TextPart

MEDIA_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
MOST_BASE64_BYTES = 5 * 2**20


class ImageFilter:
    def __init__(self, model_name: str) -> None:
        self.model_is_blind = False
        self._name = model_name
        self._refused: set[int] = set()

    def fault(self, image: ImagePart) -> str | None:
        """Why the model cannot be shown the image, as a sentence, or None if nothing is known against it."""
        if self.model_is_blind:
            return f"{self._name} cannot see images; describe the image, or switch model."
        if image.media_type not in MEDIA_TYPES:
            return "The image is not a PNG, JPEG, GIF or WebP file; convert it."
        if len(image.data) > MOST_BASE64_BYTES:
            return "The image is larger than the 3.9 MB that a model takes; crop it or scale it down."
        if hash(image) in self._refused:
            return f"The server of {self._name} refused the image; try a smaller one, or switch model."
        return None

    def note_refusal(self, messages: Sequence[Message]) -> bool:
        """Remember that the images sent with `messages` were refused, and say whether any were sent."""
        sent = {hash(image) for message in messages for image in message.images if not self.fault(image)}
        self._refused |= sent
        return bool(sent)

    def usable(self, messages: Sequence[Message]) -> list[Message]:
        """The messages, with a note in place of each image that cannot be shown."""
        return [self._with_notes(message) if message.images else message for message in messages]

    def _with_notes(self, message: Message) -> Message:
        parts = []
        for part in message.parts:
            fault = self.fault(part) if isinstance(part, ImagePart) else None
            parts.append(TextPart(f"\n[An image was left out; tell the user why. {fault}]\n") if fault else part)
        return replace(message, parts=tuple(parts))
