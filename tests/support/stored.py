"""Reading back all that a store holds, which the product never needs to."""

from kognisant_lsp.core.memory.journal import _HAS_TAG, _tag


def saved_traces(traces):
    """Newest first."""
    return [trace for path in traces.files() if (trace := traces.read(path)) is not None]


def newest_entries(journal, limit, tag=None):
    """By the journal's own query for a tag, so that the tests of tags test it."""
    if tag is None:
        return journal._select("entries ORDER BY id DESC", [], limit)
    return journal._select(f"entries WHERE {_HAS_TAG} ORDER BY id DESC", [_tag(tag)], limit)
