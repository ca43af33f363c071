from benchmarks.reply_replay.__main__ import meets_the_targets, replay, report
from kognisant_lsp.core.syntax import placing
from kognisant_lsp.core.syntax.guard import Passed
from kognisant_lsp.core.syntax.outcomes import Refused

GO = "package a\n" + "".join(f"\n// F{n} is one.\nfunc F{n}() int {{\n\tg({n})\n\treturn {n}\n}}\n" for n in range(3))


def replayed(folder):
    (folder / "a.go").write_text(GO)
    return replay([folder], 100, 0, print)


def test_every_function_is_replayed_with_every_slip(tmp_path):
    tally = replayed(tmp_path)
    assert meets_the_targets(tally) and "| Go | 3 | 3 | 40 | 0 | 0 | 100.0% |" in report(tally)


def test_refusing_everything_misses_the_targets(tmp_path, monkeypatch):
    monkeypatch.setattr(placing, "check_change", lambda *_, **__: Refused("No."))
    assert not meets_the_targets(replayed(tmp_path))


def test_a_wrong_text_misses_the_targets(tmp_path, monkeypatch):
    monkeypatch.setattr(placing, "check_change", lambda *_, **__: Passed())
    monkeypatch.setattr(placing, "with_omissions_restored", lambda name, before, after, request: (after, []))
    tally = replayed(tmp_path)
    assert tally["Go", "bare header", "wrong"] == 3 and not meets_the_targets(tally)
