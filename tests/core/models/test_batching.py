import asyncio

from kognisant_lsp.core.base.messages import ReasoningDelta, Retract, TextDelta
from kognisant_lsp.core.models.decoding.batching import DeltaBatcher


async def test_deltas_that_arrive_together_are_joined_in_order_and_none_waits_for_the_next():
    shown = []
    batcher = DeltaBatcher(shown.append)
    for delta in [*map(ReasoningDelta, "abc"), *map(TextDelta, "de"), Retract(), *map(TextDelta, "fgh")]:
        batcher.add(delta)
    await asyncio.sleep(0)
    batcher.add(TextDelta("i"))
    thoughts, texts = map(ReasoningDelta, ["a", "bc"]), map(TextDelta, ["f", "gh", "i"])
    assert shown == [*thoughts, TextDelta("d"), TextDelta("e"), Retract(), *texts]
