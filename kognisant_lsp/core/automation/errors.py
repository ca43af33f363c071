"""Why the engine refuses a request. A malformed one is a `UsageError`."""

from kognisant_lsp.core.base.errors import KognisantError


class AutomationError(KognisantError):
    """The base of the engine's errors."""


class DoesNotCompile(AutomationError):
    """The pipeline's file has a fault, which the sentence locates."""


class UnknownPipeline(AutomationError):
    """No file defines a pipeline of that name."""


class Quarantined(AutomationError):
    """The pipeline failed three times in a row, and has been neither edited nor released since."""


class Untrusted(AutomationError):
    """The user has not trusted this project, or has not approved the pipeline as it is now."""


class QueueFull(AutomationError):
    """Too many events, runs or reflexes are waiting already."""


class HeldElsewhere(AutomationError):
    """Another process runs this project's pipelines, or this one has not started its tick."""


class RunFailed(AutomationError):
    """The pipeline started and ended in an error, which counts against its health."""


class NotAllowed(AutomationError):
    """A background command waits for the user to allow it, which is no fault of its pipeline."""
