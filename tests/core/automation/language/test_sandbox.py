import asyncio
from dataclasses import replace

import psutil
import pytest

from kognisant_lsp.core.automation.language.compiler import compile_source
from kognisant_lsp.core.automation.language.errors import PipelineError
from kognisant_lsp.core.automation.language.sandbox import PipelineSandbox
from kognisant_lsp.core.base.errors import Refusal, UsageError

DOUBLING = "let a = [1]\nlet b = [1]\nfor i in range(45) { a = [a, a]\n b = [b, b] }\n"


def workers():
    return [child for child in psutil.Process().children() if "monty" in child.name()]


@pytest.mark.parametrize(
    ("body", "limits", "start"),
    [
        ("\nwhile true { let x = 1 }", {"computing_seconds": 0.2}, "3:1: The run was stopped after 0.2 s of"),
        ("let s = 'a'\nwhile true { s = s + s }", {"memory_megabytes": 8}, "3:20: The run needs more than 8 MB"),
        ("'a' * 1000000000000", {}, "2:5: The run needs more than 128 MB"),
        ("fn f() { f() }\nf()", {}, "2:10: Calls or values nest more than 250 deep."),
        ("let n = 3\nwhile true { n = n * n }", {}, "3:20: The number is too large."),
        ("range(1000000000000)", {}, "2:1: A range holds 200,000 numbers at most."),
        ("print('a' * 100000)", {}, "2:1: A run prints 1,000 times and 100,000 characters at most."),
        ("while true { print() }", {"prints": 3}, "2:14: A run prints 3 times"),
        ("while true { sov_event() }", {"host_calls": 5}, "2:14: A run calls print, run and the like 5 times"),
        ("agent('a' * 1000000)", {}, "2:1: The value is too large to hand over"),
        ("return 'a' * 1000000", {}, "2:1: The value is too large to hand over"),
        ("let a = []\na.append(a)\nprint(a)", {}, "4:1: The value holds itself"),
        (DOUBLING + "sov_emit('e', a)", {}, "6:1: The value holds more than 200,000 items."),
        ("read('a')", {"answer_characters": 3}, "2:1: read gave more than 3 characters."),
    ],
)
async def test_a_limit_ends_the_run_and_is_named(run, body, limits, start):
    with pytest.raises(PipelineError) as caught:
        await run(body, **limits)
    assert str(caught.value).startswith("p.sov:" + start)


async def test_memory_that_grows_in_small_steps_is_limited_too(run):
    with pytest.raises(PipelineError, match="more than 8 MB"):
        await run("let a = []\nwhile true { a.append(range(100)) }", memory_megabytes=8)


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("return 1" + " + 1" * 75, 76),
        ("fn f() { return f }\nf" + "()" * 75, None),
        ("if false {}" + " else if false {}" * 70 + " else { return 1 }", 1),
        ("for x in [1] {" * 28 + "return x" + "}" * 28, 1),
        ("return len(" + "{'a': " * 28 + "-" * 40 + "1" + "}" * 28 + ")", 1),
        ("let x = 0\nif true {\n" + "x=x+1\n" * 500 + "}\nreturn x", 500),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_what_is_just_within_the_compilers_limits_runs(run, body, result):
    assert (await run(body)).result == result


async def test_a_block_too_long_for_monty_is_a_located_error(run):
    with pytest.raises(PipelineError, match=r"p\.sov:3:1: This is too large for the sandbox"):
        await run("let x = 0\nif true {" + "1*1\n" * 2500 + "}")


async def test_waiting_for_the_host_is_not_computing(run, host):
    host.answers["run"] = lambda command: asyncio.sleep(1.6, "late")
    assert (await run("let a = run('x')\nfor i in [1] { return a }", computing_seconds=0.5)).result == "late"


async def test_a_hosts_error_fails_the_run_at_the_call(run, host):
    refusal = Refusal("That file is closed.")

    async def refuse(path):
        raise refusal

    host.answers["read"] = refuse
    with pytest.raises(PipelineError) as caught:
        await run("\nlet a = 'x' + read('a')\nprint(a)")
    assert (str(caught.value), caught.value.__cause__) == ("p.sov:3:15: That file is closed.", refusal)
    assert host.calls == [("read", "a")]


async def test_half_a_surrogate_pair_from_the_host_does_no_harm(run, host):
    host.answers["read"] = "a\udc80\0"
    assert (await run("return read('a')")).result == "a?\0"


async def test_pipelines_run_each_other_to_a_depth(host):
    source = "pipeline a { return sov_run('b') + 1 }\npipeline b { return 1 }\npipeline c { sov_run('c') }"
    sandbox, program = PipelineSandbox(), compile_source(source, "p.sov")
    host.answers["sov_run"] = lambda name: result_of(name)

    async def result_of(name):
        return (await sandbox.run(program, name, host)).result

    assert await asyncio.gather(*(result_of("a") for _ in range(10))) == [2] * 10
    with pytest.raises(PipelineError, match=r"p\.sov:3:14: Pipelines run each other 8 deep at most"):
        await result_of("c")
    with pytest.raises(UsageError, match="no pipeline d"):
        await result_of("d")


@pytest.mark.parametrize("body", ["while true {}", "run('slow')"])
@pytest.mark.parametrize("ending", ["cancel", "close"])
async def test_a_run_leaves_the_loop_free_and_can_be_ended(host, body, ending):
    host.answers["run"] = lambda command: asyncio.Event().wait()
    sandbox, program = PipelineSandbox(), compile_source(f"pipeline p {{ print()\n{body} }}", "p.sov")
    task = asyncio.create_task(sandbox.run(program, "p", host))
    async with asyncio.timeout(8):
        while not host.calls:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        [worker] = workers()
        task.cancel() if ending == "cancel" else await sandbox.close()
        await asyncio.wait([task])
    assert task.cancelled() and not worker.is_running()


async def test_a_finished_run_leaves_no_process(run):
    await run("")
    assert workers() == []


async def test_a_killed_process_is_a_located_error(run, host):
    async def kill():
        for worker in workers():
            worker.kill()

    host.answers["sov_event"] = kill
    with pytest.raises(PipelineError, match=r"p\.sov:1:1: The sandbox's process ended"):
        await run("sov_event()")


@pytest.mark.parametrize("python", ["open('a.txt').read()", "ask_host('__init__', '[]')", "unknown"])
async def test_python_that_got_past_the_other_checks_reaches_nothing(host, python):
    program = replace(compile_source("pipeline p {}", "p.sov"), python=f"def p0(): return {python}", places=((1, 1),))
    with pytest.raises(PipelineError, match=r"outside its sandbox|not a built-in"):
        await PipelineSandbox().run(program, "p", host)
    assert not host.calls


async def test_one_operation_that_never_ends_is_stopped(run):
    with pytest.raises(PipelineError, match=r"stopped after 0\.2 s of computing"):
        await run(DOUBLING + "a == b", computing_seconds=0.2)
