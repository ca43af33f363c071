"""Reading back all that a store holds, which the product never needs to."""

from kognisant_lsp.core.memory.journal import MOST_ENTRIES


def saved_traces(traces):
    """Newest first."""
    return [trace for path in traces.files() if (trace := traces.read(path)) is not None]


def newest_entries(journal, limit, tag=None):
    entries = journal._select("entries ORDER BY id DESC", [], MOST_ENTRIES if tag else limit)
    return [entry for entry in entries if tag is None or tag in entry.tags][:limit]
