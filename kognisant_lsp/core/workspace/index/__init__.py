"""The project's definitions, ranked by BM25. `code_index` is the way in."""
