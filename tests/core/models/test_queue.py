import asyncio

from kognisant_lsp.core.base.messages import ChatRequest, Message, Waiting
from kognisant_lsp.core.models.servers.slots import SlotQueue
from tests.support.model_server import event


async def start(model, text, priority=1, silence=30):
    """A request that has given its first delta, and that delta."""
    deltas = asyncio.Queue()
    request = ChatRequest([Message("user", text)], 10, silence, priority=priority)
    task = asyncio.create_task(model.complete(request, deltas.put_nowait))
    return task, await deltas.get()


async def stop(*tasks):
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def test_models_on_one_server_share_a_queue_with_the_most_urgent_first(server, connect):
    server.will([event({"content": "a"}), server.hold])
    model, other = connect(), connect(name="other", base_url=server.root)
    running, _ = await start(model, "running")
    background, _ = await start(model, "background", priority=3)
    dropped, _ = await start(model, "dropped")
    chat, _ = await start(other, "chat")
    inline, shown = await start(model, "inline", priority=0)
    await stop(dropped, running)
    await asyncio.gather(background, chat, inline)
    assert shown == Waiting("Waiting for scripted: 1 request ahead")
    assert [request["messages"][0]["content"] for request in server.requests] == [
        "running",
        "inline",
        "chat",
        "background",
    ]


async def test_slots_run_side_by_side_and_waiting_is_not_silence(server, connect):
    server.otherwise = [event({"content": "a"}), server.hold]
    model = connect(slots=2)
    tasks = [(await start(model, "hi"))[0] for _ in range(2)]
    queued, _ = await start(model, "hi", silence=0.01)
    done, _ = await asyncio.wait([queued], timeout=0.1)
    assert (done, len(server.requests)) == (set(), 2)
    await stop(queued, *tasks)


async def test_a_slot_handed_to_a_cancelled_request_is_passed_on():
    queue, served = SlotQueue(), []

    async def use(name):
        async with queue.slot(1, lambda _: None):
            served.append(name)

    async with queue.slot(1, lambda _: None):
        first, second = asyncio.create_task(use("first")), asyncio.create_task(use("second"))
        await asyncio.sleep(0)
    await stop(first)
    await second
    assert served == ["second"]


async def test_a_guess_does_not_undo_the_users_slots(connect):
    await connect(slots=3).prepare()
    await (model := connect(name="other")).prepare()
    assert model.slots == 3
