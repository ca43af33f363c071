"""What a model has been told and shown. A session has one conversation, and so has each of a swarm's workers."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.base.messages import Message, ToolSchema
from kognisant_lsp.core.base.turns import Classification, Cost
from kognisant_lsp.core.storage.history import HistoryLine, NoteKind
from kognisant_lsp.core.tools.tool import SeenLines

STOPPED = "[This attempt was stopped, and none of its edits were kept.]"
_LEVELS = (Classification.SIMPLE, Classification.CONTEXT, Classification.COMPLEX)


@dataclass(frozen=True)
class PromptPrefix:
    """The start of every request: the system prompt and the tools. It stays frozen so that a server can cache it."""

    made_from: object
    """All that a change to which is worth a broken cache."""
    window: int
    request_tokens: int
    """The part of the window that a request may take."""
    system: Message
    schemas: tuple[ToolSchema, ...]
    tokens: int


@dataclass(eq=False)
class Conversation:
    """The messages of one model's work, and the files as they showed them."""

    messages: list[Message] = field(default_factory=list)
    """As the next request will have them. The history file keeps them uncut."""
    level: Classification = Classification.SIMPLE
    """The richest prompt that it has had. It never falls: a cached prefix is cheaper than a shorter one."""
    prefix: PromptPrefix | None = None
    seen: dict[Path, SeenLines] = field(default_factory=dict)
    """The files as the model last saw them, which are all that it may rewrite."""
    just_seen: set[Path] = field(default_factory=set)
    """Those shown in the newest message or step."""
    token_scale: float = 1.0
    """How many tokens the server counts for each one estimated."""
    current: list[Message] = field(default_factory=list)
    """The user messages being worked on, which trimming never drops."""
    unsaved: list[HistoryLine] = field(default_factory=list)
    news_told: list[str] = field(default_factory=list)
    """What the running turn has told the model of the user's decisions."""
    clipped_results: dict[str, str] = field(default_factory=dict)
    """The whole of recent results that were too long, by their ids."""
    cost: Cost = field(default_factory=Cost)
    """Of all its turns that have ended."""
    _outdated_in_step: frozenset[Path] = frozenset()

    @property
    def is_open(self) -> bool:
        """Whether it waits for the model's answer, as after a turn that was stopped."""
        return bool(self.messages) and self.messages[-1].role != "assistant"

    @property
    def last_answer(self) -> str:
        return self.messages[-1].content if self.messages and not self.is_open else ""

    def say(self, message: Message, *, typed: str | None = None, internal: bool = False) -> None:
        if message.role == "assistant":
            self._unsee_outdated_in_step()
        self.messages.append(message)
        self.unsaved.append(HistoryLine.of(message, typed=typed, internal=internal))

    def note(self, kind: NoteKind, text: str) -> None:
        """Add a line for the transcript alone."""
        self.unsaved.append(HistoryLine(role="note", note=kind, content=text))

    def close_stopped_attempt(self) -> None:
        """End the exchange that a stopped turn left open for `/retry`, since another message has come."""
        if self.is_open:
            self.say(Message("assistant", STOPPED), internal=True)

    def say_typed(self, typed: str, message: Message | None = None) -> None:
        """Begin an exchange with what the user has typed. `message` is that with what goes along."""
        self.close_stopped_attempt()
        self.say(message or Message("user", typed), typed=typed)

    def rise_to(self, level: str | None) -> None:
        wanted = Classification.COMPLEX if level == Classification.AUTONOMOUS else level
        self.level = _LEVELS[max(index for index, each in enumerate(_LEVELS) if each in (wanted, self.level))]

    def see(self, path: Path, lines: SeenLines) -> None:
        self.seen[path] = lines.after(self.seen.get(path))
        self.just_seen.add(path)

    def unsee(self, paths: Iterable[Path]) -> None:
        """Forget how these files looked, since the model's edits to them are gone."""
        for path in list(paths):
            self.seen.pop(path, None)

    def outdate(self, paths: Set[Path]) -> None:
        """Forget how these files looked, since a decision changed them. A running step cannot make them seen again."""
        self.unsee(paths)
        if self.current:
            self._outdated_in_step |= paths

    def reset(self, *, typed: str | None = None) -> None:
        """Forget all messages. `typed` is the command that asked for it, if the transcript is to end here too."""
        if self.messages:
            self.unsaved.append(HistoryLine(role="reset", typed=typed, internal=typed is None))
        self.messages, self.prefix, self.seen = [], None, {}

    def start_from(self, summary: Sequence[Message]) -> None:
        """Replace the messages by others that stand for them. The transcript keeps showing the earlier ones."""
        self.reset()
        self.messages = list(summary)
        self.unsaved += [HistoryLine.of(message, internal=True) for message in summary]

    def end_turn(self, turn_id: str, cost: Cost) -> list[HistoryLine]:
        """Give the lines to store, and let go of all else that belonged to the turn."""
        self._unsee_outdated_in_step()
        lines, self.unsaved, self.current, self.news_told, self.just_seen = self.unsaved, [], [], [], set()
        for line in lines:
            line.turn_id = turn_id
        if lines:
            lines[-1].classification, lines[-1].cost = self.level.value, cost if cost.tokens else None
        self.cost += cost
        return lines

    def _unsee_outdated_in_step(self) -> None:
        paths, self._outdated_in_step = self._outdated_in_step, frozenset()
        self.unsee(paths)
