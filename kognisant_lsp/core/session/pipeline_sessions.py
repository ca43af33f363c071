"""The ids of pipelines' sessions. Each names its pipeline, so every window knows whose proposal it is."""

import re
import secrets

_PIPELINE_SESSION = re.compile(r"job-[0-9a-f]{8}-(\w+)")


def pipeline_of(session_id: str) -> str | None:
    return named[1] if (named := _PIPELINE_SESSION.fullmatch(session_id)) else None


def pipeline_session(pipeline: str) -> str:
    """Make the id of a new session for a pipeline."""
    return f"job-{secrets.token_hex(4)}-{re.sub('[^A-Za-z0-9]', '_', pipeline)}"[:64]
