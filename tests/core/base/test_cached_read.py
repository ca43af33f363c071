import os
import time

from kognisant_lsp.core.base.cached_read import CachedRead


def test_a_file_is_read_again_only_when_it_or_the_key_has_changed(tmp_path):
    path, cache, reads = tmp_path / "a.txt", CachedRead(), []

    def read(watch):
        reads.append(watch(path).read_text() if watch(path).exists() else None)
        return reads[-1]

    assert [cache.get(read), cache.get(read), len(reads)] == [None, None, 1]
    for text in ("one", "two"):  # The same size, at once, and with the same time of modification.
        path.write_text(text)
        os.utime(path, ns=(10**9 + 1, 10**9 + 1))
        assert cache.get(read) == text
    time.sleep(0.05)
    cache.get(read)
    count = len(reads)
    assert [cache.get(read), len(reads)] == ["two", count]
    assert [cache.get(read, key=1), len(reads)] == ["two", count + 1]
