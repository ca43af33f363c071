"""Choosing what the user does next, and doing it."""

import random

from benchmarks.faults.client import Client
from benchmarks.faults.editor import Editor
from benchmarks.faults.model import Model
from benchmarks.faults.modes import ModeOracle
from benchmarks.faults.oracle import Oracle, Permit
from benchmarks.faults.record import Record
from benchmarks.faults.user import User
from tests.support.agent import TASK

Odds = dict[str, float]
OPENINGS: Odds = {"turn": 3, "inline": 1}
STEPS: Odds = {"type": 6, "save": 2, "close": 1, "change on disk": 2, "turn": 2, "inline": 0.7, "restart": 0.5}
STEPS |= {"accept": 8, "reject": 1, "/undo": 3, "/retry": 2, "/keep": 2}
INTERRUPTIONS: Odds = {"type": 24, "save": 2, "close": 1, "change on disk": 3, "turn": 0.3, "restart": 0.5}
INTERRUPTIONS |= {"cancel": 2, "accept": 2, "reject": 0.3, "/undo": 0.3}
STEPS_WITH_COMMANDS: Odds = STEPS | {"type": 3, "turn": 5}
DURING_A_COMMAND: Odds = INTERRUPTIONS | {"type": 8, "save": 4, "change on disk": 4, "restart": 1.5}


class Actions:
    def __init__(
        self, editor: Editor, user: User, model: Model, oracle: Oracle, modes: ModeOracle, record: Record
    ) -> None:
        self._modes = modes
        self._editor, self._user, self._model, self._oracle, self._record = editor, user, model, oracle, record
        self.applies_unreviewed = False
        self.has_stopped_turn = False

    def take(self, odds: Odds, client: Client, choose: random.Random) -> str:
        """Gives the action. A restart is left to the caller."""
        needs = {
            **dict.fromkeys(("accept", "reject"), client.proposal),
            **dict.fromkeys(("/retry", "/keep"), self.has_stopped_turn),
            "/undo": self._record.tally["edit applied"],
            "cancel": client.waiting,
            "inline": self._editor.files(),
        }
        possible = [action for action in odds if needs.get(action, True)]
        (action,) = choose.choices(possible, [odds[each] for each in possible])
        match action:
            case "type" | "save" | "close" | "change on disk":
                self._touch_a_file(action, client, choose)
            case "turn" | "inline" | "/undo" | "/retry" | "/keep":
                self._send_message(action, client, choose)
            case "accept" | "reject":
                self._decide(action, client, choose)
            case "cancel":
                self._cancel(client, choose)
        return action

    def _touch_a_file(self, action: str, client: Client, choose: random.Random) -> None:
        client.look_at_disk()
        editor, before = self._editor, self._editor.files()
        names = {*before, *self._model.new_names[-1:]} if action == "change on disk" else set(before)
        if any(question.steps for question in client.questions):  # That moment has room only for a keystroke.
            action, names = "type", client.announced & editor.buffers.keys()
        names -= {*self._oracle.owed, *(name for question in client.questions for name in question.unguarded)}
        if not names:
            return
        name = choose.choice(sorted(names))
        on_disk = set(editor.disk)
        self._record.note(action, getattr(self._user, action.replace(" ", "_"))(name, choose))
        self._modes.note_users_change(on_disk, set(editor.disk))
        if action == "type":
            self._record.tally.update({f"type during {each.method}" for each in client.waiting.values()})
        self._oracle.note_users_change(before, editor.files())
        may_hold_back = action == "type" and name in client.announced and editor.habits.changes_files_itself
        if may_hold_back and choose.random() < 0.3:
            client.flush_soon()
        else:
            client.flush()

    def _send_message(self, action: str, client: Client, choose: random.Random) -> None:
        params = {"message": TASK if action == "turn" else action, "turnId": f"turn-{len(self._record.log)}"}
        if action == "inline":
            name, text = choose.choice(sorted(self._editor.files().items()))
            lines = sorted(choose.sample(range(text.count("\n") + 2), 2))
            span = {end: {"line": line, "character": 0} for end, line in zip(("start", "end"), lines, strict=True)}
            params |= {"message": "Change these lines.", "focus": {"uri": self._editor.uri(name), "range": span}}
        permit = Permit(is_unreviewed=True) if self.applies_unreviewed and action != "/keep" else None
        self.has_stopped_turn &= action not in ("/retry", "/keep")
        self._record.note(action, f"{action}: {params}")
        method = "kognisant/inline" if action == "inline" else "kognisant/turn"
        client.request(method, {**params, "sessionId": "s"}, Permit(is_undo=True) if action == "/undo" else permit)

    def _decide(self, verb: str, client: Client, choose: random.Random) -> None:
        proposal = client.proposal
        hunks = [hunk for file in proposal["files"] for hunk in file["hunks"]]
        chosen = choose.sample(hunks, choose.randint(1, len(hunks)))
        ids = None if len(chosen) == len(hunks) else [hunk["id"] for hunk in chosen]
        shown = [
            (hunk["change"] + " in conflict" * hunk["conflict"], hunk["oldLines"], hunk["newLines"]) for hunk in chosen
        ]
        self._record.note(f"{verb} {'some' if ids else 'all'}", f"{verb} {len(chosen)} of {len(hunks)}: {shown}")
        params = {"proposalId": proposal["id"], "hunkIds": ids}
        if verb == "accept":
            client.request("kognisant/apply", params, Permit.for_hunks(proposal, ids))
        else:
            client.request("kognisant/reject", params)

    def _cancel(self, client: Client, choose: random.Random) -> None:
        request = choose.choice(list(client.waiting.values()))
        self._record.note("cancel", f"{request.method} is cancelled")
        if "turnId" in request.params and choose.random() < 0.5:
            client.link.send(method="kognisant/cancel", params={"turnId": request.params["turnId"]})
        else:
            client.link.send(method="$/cancelRequest", params={"id": request.key})
