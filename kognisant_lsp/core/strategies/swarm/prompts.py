"""All that a swarm says to a model. It must work for one of three billion parameters, so it is short."""

_TASK = '{"id":"1","goal":"In FILE, do this.","after":[]}'

_PLAN_FORM = (
    "Add no task that only reads, tests or reviews. "
    '"after" has the ids of the tasks that must be done first, and is usually empty. '
    f'Reply with JSON only: {{"tasks":[{_TASK}]}}'
)
PLAN_BY_FILE = (
    "Split the coding job into as few tasks as it needs, usually one for each file to change. "
    f"A worker sees only its own goal, so each goal names its file and says exactly what to change there. {_PLAN_FORM}"
)
"""For small workers, each of which rewrites one file."""
PLAN = (
    "Split the coding job into as few tasks as it needs. One feature with its tests and docs is one task: split only "
    "work that is independent. A worker sees only its own goal, so each goal names its files and says exactly what to "
    f"change. {_PLAN_FORM}"
)
MAY_READ = "First read what you need of the code, with the tools."
ANSWER_NOW = "Read no more, and answer now."
CONVERSATION = "The conversation so far:\n{rows}"
REVIEW = (
    "You check whether a diff does a coding job. Ask for nothing that the job does not. Reply with JSON only. "
    'If the job is done: {"done":true,"tasks":[]} '
    f'If something is missing or broken: {{"done":false,"tasks":[{_TASK}]}}'
)
BRIEFING = "You will get one task of a larger job. Others do the rest, so do only your task. The job:\n{job}"
FINISHED = "Already done:\n{summaries}"
BEGUN = "Already begun in: {names}. Plan only what is left."
MEND = "Make `{command}` pass."
CHECK_PASSED = "`{command}` passes."
CHECK_FAILED = "`{command}` fails{also}:\n{output}"

SPEC = "You write the spec for a feature of this project. Be brief and concrete, and write no code."
REQUIREMENTS = "Write its requirements as a short Markdown list, and nothing else."
DESIGN = "Write its design as a short Markdown list: which files change, and how. Write nothing else."
_SPEC_TASKS = (
    "List the changes to make, in as few phases as they need. A phase builds on the ones before it. %s "
    'Reply with JSON only: {"phases":[{"title":"TITLE","tasks":["In FILE, do this."]}]}'
)
SPEC_TASKS_BY_FILE = _SPEC_TASKS % "Each task names one file and says exactly what to change there."
SPEC_TASKS = _SPEC_TASKS % "A feature with its tests and docs is one task, which names its files and what changes."
