"""The servers' tools under names that any model server takes, and finding some among many."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kognisant_lsp.core.base.messages import ToolSchema
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.models.decoding.loose_json import compact, mapping, string
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.mcp.schemas import plain_parameters

SEPARATOR = "__"
"""No built-in tool has it in its name."""
_MOST_NAME_CHARACTERS, _DIGEST_CHARACTERS = 64, 8
_MOST_DESCRIPTION_CHARACTERS = 1000
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]+")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class McpTool:
    """A tool as an MCP server lists it."""

    server: str
    name: str
    """As its server knows it."""
    description: str
    parameters: dict[str, Any]
    is_read_only: bool
    """By its server's own word."""

    @classmethod
    def read(cls, server: str, listed: dict[str, Any]) -> "McpTool":
        parameters, note = plain_parameters(mapping(listed.get("inputSchema")))
        note = clipped(note, _MOST_DESCRIPTION_CHARACTERS // 2)
        description = clipped(one_line(string(listed.get("description"))), _MOST_DESCRIPTION_CHARACTERS - len(note))
        return cls(
            server,
            listed["name"],
            f"{description} {note}".strip(),
            parameters,
            mapping(listed.get("annotations")).get("readOnlyHint") is True,
        )

    @property
    def path(self) -> str:
        """`SERVER/TOOL`, the name by which the user knows it."""
        return f"{self.server}/{self.name}"

    def schema(self, name: str) -> ToolSchema:
        return ToolSchema(name, self.description, self.parameters)


Catalogue = dict[str, McpTool]
"""By the names that the model uses."""


def catalogue_of(tools: Iterable[McpTool]) -> Catalogue:
    """The tools by the names that the model calls them.

    A name that is too long, or that two tools would share, ends in a digest of the real one.
    """
    plain = [(_plain_name(tool), tool) for tool in tools]
    uses = Counter(name for name, _ in plain)
    return {
        name if uses[name] == 1 and len(name) <= _MOST_NAME_CHARACTERS else _with_digest(name, tool): tool
        for name, tool in plain
    }


def best_matches(catalogue: Catalogue, query: str) -> list[str]:
    """The tools that `query` names, or else those that have its words, with rare words and names counting most."""
    if named := [word for word in re.split(r"[\s,]+", query) if word in catalogue]:
        return list(dict.fromkeys(named))
    if not (words := list(dict.fromkeys(_WORD.findall(query.lower())))[:20]):
        return list(catalogue)
    texts = {name: (name.lower(), tool.description.lower()) for name, tool in catalogue.items()}
    scores: dict[str, float] = {}
    for word in words:
        hits = {name: 2 * (word in title) + (word in text) for name, (title, text) in texts.items()}
        holders = [name for name, hit in hits.items() if hit]
        for name in holders:
            scores[name] = scores.get(name, 0) + hits[name] / len(holders)
    return sorted(scores, key=lambda name: (-scores[name], len(name)))


def described(name: str, tool: McpTool, most_characters: int) -> str:
    """A tool's description and arguments, for the model.

    The arguments come first when room is short, since no call can be made without them.
    """
    arguments = compact(tool.parameters)
    if len(arguments) > most_characters * 0.7:
        fields = {key: field.get("type", "any") for key, field in tool.parameters["properties"].items()}
        arguments = f"{compact(fields)}, required: {', '.join(tool.parameters.get('required', ())) or 'none'}"
    room = max(most_characters - len(name) - len(arguments) - 20, 60)
    return clipped(f"{name}: {clipped(tool.description, room)}\nArguments: {arguments}", most_characters)


def some_names(names: Sequence[str], most_characters: int) -> str:
    """As many whole names as fit, and a count of the rest."""
    if len(whole := ", ".join(names)) <= most_characters:
        return whole
    shown = whole[: max(most_characters - 16, 0)].split(", ")[:-1]
    return f"{', '.join(shown)} and {len(names) - len(shown):,} more" if shown else f"{len(names):,} tools"


def _plain_name(tool: McpTool) -> str:
    name = SEPARATOR.join(_UNSAFE.sub("_", part) for part in (tool.server, tool.name))
    return name if name[0].isalpha() else f"mcp_{name}"


def _with_digest(name: str, tool: McpTool) -> str:
    digest = hashlib.sha256(ascii((tool.server, tool.name)).encode()).hexdigest()[:_DIGEST_CHARACTERS]
    room = _MOST_NAME_CHARACTERS - _DIGEST_CHARACTERS - 1
    server, _, rest = name.partition(SEPARATOR)
    return f"{f'{server[: room // 2]}{SEPARATOR}{rest}'[:room]}_{digest}"
