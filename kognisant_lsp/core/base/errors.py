"""The one tree of errors. Each message is one sentence that names the cause and, where there is one, the next step."""


class KognisantError(Exception):
    """A failure that is shown to the user, or to the model, as it stands. `detail` goes to the event log only."""

    def __init__(self, sentence: str, *, detail: str = "") -> None:
        super().__init__(" ".join(sentence.split()))
        self.detail = detail

    @property
    def cause(self) -> str:
        """The sentence without its next step, for when the runtime takes one itself."""
        return (str(self).rpartition(";")[0] or str(self)).rstrip(".")


class UsageError(KognisantError):
    """A request or command line that cannot be carried out as it was given."""


class Refusal(KognisantError):
    """A file or an edit that is not touched, because doing so could be wrong. `excerpt` may span lines."""

    def __init__(self, sentence: str, *, excerpt: str = "") -> None:
        super().__init__(sentence)
        self.excerpt = excerpt


class NobodyToAsk(KognisantError):
    """An approval is needed and the front door has no user in front of it."""


class TurnFailure(KognisantError):
    """The model answered, but the turn cannot go on: a loop, the step limit, an unusable rewrite."""


class Outgrown(TurnFailure):
    """The work seems too much for one turn, so a swarm may take it over."""


class OutOfBudget(KognisantError):
    """A turn or a swarm has used all the steps, tokens or money that it may."""


class ModelError(KognisantError):
    """A model could not be used, and trying again would not help."""


class ServerFault(ModelError):
    """The model's server is unreachable, overloaded or broke off. Trying again may help."""


class ModelTimeout(ModelError):
    """The model was silent for too long."""


class ContextOverflow(ModelError):
    """The request does not fit the model's window, which is `window` tokens if the server said so."""

    def __init__(self, sentence: str, *, window: int | None = None, detail: str = "") -> None:
        super().__init__(sentence, detail=detail)
        self.window = window
