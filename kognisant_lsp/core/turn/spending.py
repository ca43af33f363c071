"""What a turn has cost, its workers included, and the user's budget for that."""

from dataclasses import dataclass, field

from kognisant_lsp.core.base.errors import OutOfBudget
from kognisant_lsp.core.base.messages import Usage
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import Cost
from kognisant_lsp.core.base.wording import in_dollars


@dataclass
class Spending:
    cost: Cost = field(default_factory=Cost)
    is_estimate: bool = False

    def add(self, usage: Usage, dollars: float | None, *, is_estimate: bool) -> None:
        self.cost += Cost(
            input_tokens=usage.input_tokens,
            cached_tokens=min(usage.cached_tokens, usage.input_tokens),
            output_tokens=usage.output_tokens,
            dollars=dollars,
        )
        self.is_estimate |= is_estimate

    def require_budget(self, settings: Settings) -> None:
        """Raise `OutOfBudget` if no further request may be made."""
        dollars, tokens = settings.turn_budget_dollars, settings.turn_budget_tokens
        if dollars and (self.cost.dollars or 0) >= dollars:
            spent = f"{in_dollars(self.cost.dollars or 0)}, and turn_budget_dollars is {dollars:g}"
        elif tokens and self.cost.tokens >= tokens:
            spent = f"{self.cost.tokens:,} tokens, and turn_budget_tokens is {tokens:,}"
        else:
            return
        raise OutOfBudget(f"The turn has used {spent}; /retry goes on, and /keep proposes the edits so far.")
