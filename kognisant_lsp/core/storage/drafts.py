"""A session's pending proposals, undos and stopped turn on disk. They live in the home folder, where no repository
can plant them."""

import contextlib
import re
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.base.proposal import ChangeKind
from kognisant_lsp.core.base.turns import Contract, Focus, StrategyName, Style, TurnRequest
from kognisant_lsp.core.storage.files import Json, Warn, encode_json, read_json, refuse_newer, saving, set_aside
from kognisant_lsp.core.storage.trust import project_digest
from kognisant_lsp.core.text.hunks import Hunk
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.disk import signature
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.review import Notes, Remembered, Review, Undo

VERSION = 1
UNDO_LIFETIME = timedelta(days=30)
_OPENING_BYTES = 96
_LAST_ACCEPT = re.compile(rb'"last_accept": (null|\d+)')


class Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class StoredFile(Stored):
    path: Path
    kind: ChangeKind
    base: str | None
    hunks: tuple[Hunk, ...] = ()
    whole: Hunk | None = None
    to: Path | None = None
    tasks: dict[str, tuple[str, ...]] = {}
    mode: int | None = None
    has_bom: bool = False

    @classmethod
    def of(cls, file: FileDraft) -> "StoredFile":
        base = None if file.base is None else "".join(file.base)
        return cls.model_construct(None, **{**vars(file), "base": base})

    def restored(self) -> FileDraft:
        base = None if self.base is None else split_lines(self.base)
        return FileDraft(
            self.path, self.kind, base, self.hunks, self.whole, self.to, self.tasks, self.mode, self.has_bom
        )

    def is_consistent(self) -> bool:
        """Tell whether the hunks match their base. One that was edited by hand could change the wrong lines."""
        base = split_lines(self.base or "")
        return all(hunk.conflict or base[hunk.start : hunk.end] == hunk.old for hunk in self.hunks)


class StoredUndo(Stored):
    proposal_id: str
    files: list[StoredFile]
    studied: bool = False
    id: str = ""
    number: int = 0
    change_notes: list[str] = []
    hunks_by_model: dict[str, int] = {}
    is_closed: bool = False

    @classmethod
    def of(cls, undo: Undo) -> "StoredUndo":
        files = [*map(StoredFile.of, undo.files)]
        fields = {"studied": undo.studied, "id": undo.id, "number": undo.number, **vars(undo.remembered)}
        return cls(proposal_id=undo.first_proposal_id, files=files, is_closed=undo.is_closed, **fields)

    def restored(self) -> Undo:
        remembered = Remembered(list(self.change_notes), dict(self.hunks_by_model))
        files = [file.restored() for file in self.files]
        return Undo(self.proposal_id, files, self.studied, self.id, self.number, remembered, self.is_closed)


class StoredReview(Stored):
    branch: str | None
    proposal_id: str
    incomplete: bool = False
    files: list[StoredFile] = []
    undos: list[StoredUndo] = []
    check: Check | None = None
    notes: Notes | None = None
    first_proposal_id: str | None = None
    """It is missing if an earlier release stored the proposal."""
    first_request: str = ""

    @classmethod
    def of(cls, review: Review) -> "StoredReview":
        files, undos = [*map(StoredFile.of, review.draft.files)], [*map(StoredUndo.of, review.undos)]
        return cls.without_changes(review).model_copy(update={"files": files, "undos": undos})

    @classmethod
    def without_changes(cls, review: Review) -> "StoredReview":
        """Give all but the files and the undos, which are slow to convert."""
        return cls.model_construct(
            branch=review.branch,
            proposal_id=review.proposal_id,
            incomplete=review.incomplete,
            check=review.check,
            notes=review.notes,
            first_proposal_id=review.first_proposal_id,
            first_request=review.first_request,
        )

    def restore_into(self, review: Review, last_request: str) -> None:
        review.proposal_id, review.incomplete, review.check = self.proposal_id, self.incomplete, self.check
        review.notes = self.notes
        review.first_proposal_id = self.first_proposal_id or self.proposal_id
        review.first_request = self.first_request if self.first_proposal_id else last_request
        review.draft.restore(file.restored() for file in self.files)
        review.undos = [undo.restored() for undo in self.undos]

    def hunk_ids(self) -> set[str]:
        return {hunk.id for file in self.files for hunk in (*file.hunks, file.whole) if hunk}


class Task(Stored):
    id: str
    goal: str
    after: list[str] = []
    spec_item: tuple[str, str] | None = None
    """The heading and the text of the item that it ticks in a spec."""
    summary: str | None = None
    """Set once its edits are merged."""
    fell_short: bool = False
    """It was to change something, and did not."""


class Agenda(Stored):
    """What a swarm is to do, and how far it has come."""

    job: str
    tasks: list[Task] = []
    """Empty until the job is planned."""
    spec: str | None = None
    """The spec that the tasks come from or, with no tasks, the one to draft."""


class StoppedTurn(Stored):
    """A turn that failed or was cancelled, for `/retry` and `/keep`."""

    message: str
    style: Style
    branch: str | None
    files: list[StoredFile] = []
    focus_path: Path | None = None
    focus_text: str | None = None
    focus_span: tuple[int, int] | None = None
    whole_block: bool = False
    instruction_line: str | None = None
    facts: list[str] = []
    agenda: Agenda | None = None
    strategy: StrategyName | None = None
    check_command: str | None = None
    selected_text: str = ""
    replaces_hunk: str | None = None
    contract: Contract | None = None

    @classmethod
    def of(
        cls, request: TurnRequest, branch: str | None, files: list[FileDraft], facts: list[str], agenda: Agenda | None
    ) -> "StoppedTurn":
        focus = request.focus
        return cls.model_construct(
            message=request.message,
            style=request.style,
            branch=branch,
            files=[*map(StoredFile.of, files)],
            focus_path=focus.path if focus else None,
            focus_text="".join(focus.lines) if focus and focus.lines is not None else None,
            focus_span=(focus.span.start, focus.span.stop) if focus and focus.span is not None else None,
            whole_block=request.whole_block,
            instruction_line=request.instruction_line,
            facts=facts,
            agenda=agenda,
            strategy=request.strategy,
            check_command=request.check_command,
            selected_text=focus.selected_text if focus else "",
            replaces_hunk=request.replaces_hunk,
            contract=request.contract,
        )

    def request(self) -> TurnRequest:
        """Give the request that goes on with it."""
        strategy = self.strategy
        if self.agenda:
            strategy = "spec" if self.agenda.spec else "swarm"
        lines = None if self.focus_text is None else split_lines(self.focus_text)
        span = range(*self.focus_span) if self.focus_span else None
        return TurnRequest(
            self.message,
            focus=Focus(self.focus_path, lines, span, self.selected_text) if self.focus_path else None,
            style=self.style,
            whole_block=self.whole_block,
            instruction_line=self.instruction_line,
            replaces_hunk=self.replaces_hunk,
            contract=self.contract,
            strategy=strategy,
            check_command=self.check_command,
            is_retry=True,
        )


class StoredDrafts(Stored):
    reviews: list[StoredReview] = []
    stopped: StoppedTurn | None = None
    stopped_before: list[StoppedTurn] = []
    """Earlier ones whose edits `/keep` can still propose, oldest first."""
    news: list[str] = []
    request: str = ""
    model_name: str = ""

    @property
    def holds(self) -> str:
        if any(review.files for review in self.reviews):
            return "proposal"
        return "stopped turn" if any(each.files for each in self.all_stopped) else "undos"

    @property
    def last_accept(self) -> int | None:
        return max((undo.number for review in self.reviews for undo in review.undos), default=None)

    @property
    def all_stopped(self) -> list[StoppedTurn]:
        return [*self.stopped_before, self.stopped] if self.stopped else []


def drafts_folder(home: Path, root: Path) -> Path:
    return home / "drafts" / project_digest(root)


def sessions_with_proposals(folder: Path, now: datetime) -> list[str]:
    """List them, newest first, and remove files that hold only old undos, since each has copies of project files."""
    found = []
    for path in folder.glob("*.json"):
        with contextlib.suppress(OSError):
            with path.open("rb") as file:
                opening = file.read(_OPENING_BYTES)
            modified = path.stat().st_mtime
            if opening.startswith(_opening("proposal")):
                found.append((modified, path.stem))
            elif opening.startswith(_opening("undos")) and now.timestamp() - modified > UNDO_LIFETIME.total_seconds():
                path.unlink()
                path.with_suffix(".lock").unlink(missing_ok=True)
    return [session_id for _, session_id in sorted(found, reverse=True)]


def last_accepts(folder: Path) -> dict[str, int]:
    """Give the number of the last accept of each session that may have an undo, the last written first."""
    found = []
    for path in folder.glob("*.json"):
        with contextlib.suppress(OSError), path.open("rb") as file:
            stated = _LAST_ACCEPT.search(file.read(_OPENING_BYTES))
            number = stated[1] if stated else b"0"  # Earlier releases numbered none.
            if number != b"null":
                found.append((path.stat().st_mtime_ns, path.stem, int(number)))
    return {session_id: number for _, session_id, number in sorted(found, reverse=True)}


def _opening(holds: str) -> bytes:
    """Give the bytes with which a file says what it holds, so that nobody need read it whole to know."""
    return encode_json({"version": VERSION, "holds": holds}).rstrip(b"}\n")


class DraftsFile:
    """One session's file of drafts. The caller holds `lock_path` while it reads, changes and writes."""

    def __init__(self, folder: Path, session_id: str, warn: Warn) -> None:
        self.path = folder / f"{session_id}.json"
        self.lock_path = folder / f"{session_id}.lock"
        self._warn = warn
        self._known: tuple[int, int] | None = None
        self._version: object = VERSION
        self._is_damaged = False

    def read_if_changed(self) -> StoredDrafts | None:
        """Read what another window, or an earlier run, has stored since this one last looked."""
        if (found := signature(self.path)) == self._known:
            return None
        self._known, self._is_damaged = found, False
        document = read_json(self.path, self._note_damage, is_sound=lambda each: _salvage(each)[1])
        self._version = document.get("version")
        is_newer = isinstance(self._version, int | float) and self._version > VERSION
        return StoredDrafts() if is_newer else _salvage(document)[0]

    def write(self, drafts: StoredDrafts) -> None:
        refuse_newer(self.path, self._version, VERSION)
        with saving(self.path):
            if self._is_damaged and self.path.exists():
                set_aside(self.path, lambda _: None)
            if drafts.reviews or drafts.stopped or drafts.news:
                opening = {"version": VERSION, "holds": drafts.holds, "last_accept": drafts.last_accept}
                document = opening | drafts.model_dump(exclude_defaults=True)
                write_whole(self.path, encode_json(document), private=True)
            else:
                self.path.unlink(missing_ok=True)
        self._known, self._is_damaged = signature(self.path), False

    def _note_damage(self, sentence: str) -> None:
        self._is_damaged = True
        self._warn(sentence)


def _salvage(document: Json) -> tuple[StoredDrafts, bool]:
    """Give the drafts, and whether nothing had to be left out."""
    with contextlib.suppress(ValidationError):
        drafts = StoredDrafts.model_validate(document)
        if all(file.is_consistent() for review in drafts.reviews for file in review.files):
            return drafts, True
    reviews = []
    for review in document["reviews"] if isinstance(document.get("reviews"), list) else ():
        with contextlib.suppress(ValidationError, TypeError, AttributeError):
            files = [file for each in review.get("files", ()) if (file := _sound_file(each))]
            reviews.append(StoredReview.model_validate({**review, "files": files, "undos": []}))
    return StoredDrafts(reviews=reviews), False


def _sound_file(document: object) -> StoredFile | None:
    try:
        file = StoredFile.model_validate(document)
    except ValidationError:
        return None
    return file if file.is_consistent() else None
