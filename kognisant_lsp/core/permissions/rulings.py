"""The circumstances that the table is given, and the three rulings that it gives."""

from dataclasses import dataclass

from kognisant_lsp.core.base.host import ApprovalKind
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.storage.permits import Kind


@dataclass(frozen=True)
class Circumstances:
    """The settings and earlier answers by which the table judges an action."""

    settings: Settings
    is_background: bool = False
    """It is a pipeline's work, which no user watches."""
    session_grants: frozenset[str] = frozenset()
    permits: frozenset[tuple[Kind, str]] = frozenset()
    """What is stored for the project."""

    def permits_of(self, kind: Kind) -> list[str]:
        return [value for its_kind, value in self.permits if its_kind == kind]


@dataclass(frozen=True)
class Grant:
    """What an answer leaves behind."""

    for_session: str | None = None
    for_project: tuple[Kind, str] | None = None


@dataclass(frozen=True)
class Always:
    """A question's "always" answer: its wording, and what it grants."""

    wording: str
    grant: Grant


@dataclass(frozen=True)
class Allow:
    """The ruling that an action may happen unasked."""


@dataclass(frozen=True)
class Deny:
    """The ruling that an action may not happen."""

    reason: str | None = None
    """A sentence. Without one, it counts as the no of a user who is not there."""


@dataclass(frozen=True)
class Ask:
    """The ruling that the user must be asked, with the question."""

    kind: ApprovalKind
    title: str
    detail: str
    always: Always | None = None
    on_yes: Grant | None = None
    """What even a plain yes leaves behind. The title says so."""
    accept: str | None = None


Ruling = Allow | Deny | Ask
