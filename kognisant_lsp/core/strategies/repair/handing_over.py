"""Offering work that a small model has failed at to a stronger model of the pool."""

from dataclasses import replace
from typing import get_args

from kognisant_lsp.core.base.errors import ModelError, NobodyToAsk
from kognisant_lsp.core.base.events import RetractEvent
from kognisant_lsp.core.base.settings import Profile
from kognisant_lsp.core.models.pool import EMBEDDED
from kognisant_lsp.core.models.providers import is_local
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.permissions.actions import Confirm
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext

_STRENGTH = get_args(Profile).index


async def model_to_hand_over_to(turn: TurnContext, outcome: Outcome) -> TurnContext | None:
    """Give the turn as that model goes on with it, if the work has failed and the user agrees.

    A hosted model's server hears nothing before that yes.
    """
    check = outcome.check.check if outcome.check else None
    still_fails = check is not None and not check.passed and (outcome.had_to_pass or not check.failed_before)
    if not (outcome.came_to_nothing or still_fails) or not turn.is_users_own or turn.steps.is_spent:
        return None
    for entry in turn.models.entries:
        if entry.api == EMBEDDED or turn.models.is_resting(entry):
            continue
        try:
            model = await turn.models.ready(entry) if is_local(entry) else None
            if _STRENGTH(model.profile if model else entry.profile or "full") <= _STRENGTH(turn.model.profile):
                continue
            where = (
                ""
                if model and not model.is_hosted
                else f" Your code is then sent to {Address(entry.base_url or '').shown}."
            )
            title = f"{turn.model.name} did not manage it. Hand it over to {(model or entry).name}?"
            detail = f"It gets the request, the failure and the suspects, and works with its tools.{where}"
            if not await turn.approvals.allows(Confirm("question", title, detail)):
                return None
            model = turn.models.use(model or await turn.models.ready(entry))
        except NobodyToAsk:
            turn.events.notice("info", f"{entry.name} may do better: choose it with /model or --model.")
            return None
        except ModelError as error:
            turn.services.reporter.log_failure(error)
            continue
        turn.events.emit(RetractEvent())
        return replace(turn, model=model)
    return None
