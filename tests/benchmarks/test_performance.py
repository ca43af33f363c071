import json
from xml.etree import ElementTree

import pytest

from benchmarks.performance.__main__ import CHART, PAGE, RESULTS, all_samples
from benchmarks.performance.agents import Us
from benchmarks.performance.bench import EDIT, Bench
from benchmarks.performance.chart import chart
from benchmarks.performance.overhead import largest_action_request
from benchmarks.performance.report import TARGETS, table, verdict


@pytest.mark.parametrize(
    ("ours", "limits", "said"),
    [
        ([1, 2], [2, 3], "met"),
        ([1, 2.5], [2, 3], "tie"),
        ([3, 9], [2, 3], "tie"),
        ([4, 6], [2, 3], "**missed** by 100%"),
    ],
)
def test_overlapping_ranges_are_a_tie(ours, limits, said):
    assert verdict(ours, limits) == said


def test_each_round_starts_with_another_contender(tmp_path):
    assert "".join(Bench(tmp_path, 3).interleaved("abc")) == "abcbcacab"


def test_requests_stay_within_their_targets(tmp_path, model):
    bench, most = Bench(tmp_path, 1), {target.measure: target.most for target in TARGETS if not target.against}
    with Us(bench.project(), bench.home(), model.url) as us:
        for measure, message in (("hi", "hi"), ("edit", EDIT)):
            us.turn("kognisant/turn", {"message": message})
            assert model.sizes[-1] <= most[f"bytes for {measure}"]
        assert 0 < largest_action_request(us, model) <= most["bytes for an action"]


def test_the_published_table_and_chart_are_those_of_the_stored_samples():
    samples = all_samples(json.loads(RESULTS.read_text("utf-8"))["groups"])
    assert table(samples) in PAGE.read_text("utf-8")
    assert CHART.read_text("utf-8") == chart(samples)
    assert ElementTree.fromstring(chart(samples)).tag.endswith("svg")
