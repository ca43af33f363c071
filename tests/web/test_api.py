import pytest

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.web.bearer import Token
from kognisant_lsp.web.replies import MOST_BODY_BYTES, reply
from tests.support.agent import eventually

PIPELINES = {
    ".kognisant/pipelines/good.sov": """
pipeline greet { print("hello")\n sov_emit("greeted", 1)\n return [1, "two"] }
pipeline echo { print("got " + str(sov_event()["n"])) }
pipeline divide { return 1 / 0 }
""",
    ".kognisant/pipelines/bad.sov": "pipeline broken { let = }\n",
}
EMIT = {"event": "poked"}


@pytest.fixture
async def engine(agent, site):
    await site.start(PIPELINES, trusted=True)
    await agent.runtime.automation.open()
    return agent.runtime.automation


def refused(response):
    (sentence,) = response.json().values()
    assert list(response.json()) == ["error"] and sentence.endswith(".") and "\n" not in sentence
    return response.status_code


async def test_a_run_gives_its_output_result_and_events(site, engine):
    ran = (await site.client.post("/engine/run", json={"name": "greet"})).json()
    assert (ran["name"], ran["result"], ran["events_emitted"]) == ("greet", [1, "two"], ["greeted"])
    assert "hello" in ran["output"]
    status = await site.get("/engine/status")
    assert len(status) == 13 and status["pipelines_executed"] == 1
    health = {each["name"]: each["runs"] for each in (await site.get("/engine/health"))["health"]}
    assert health["greet"] == 1
    assert {"greet", "broken"} <= {each["name"] for each in (await site.get("/engine/pipelines"))["pipelines"]}


async def test_a_reflex_fires_on_an_emitted_event(agent, site, engine):
    reflex = {"pipeline_name": "echo", "trigger_type": "on", "trigger_value": "poked"}
    assert (await site.client.post("/engine/reflex", json=reflex)).status_code == 200
    with_bom = b'\xef\xbb\xbf{"event": "poked", "data": {"n": 7}}\r\n'
    assert (await site.client.post("/engine/emit", content=with_bom)).status_code == 200
    await engine.tick()
    await eventually(lambda: agent.notices("got 7"))
    assert [each["fire_count"] for each in (await site.get("/engine/reflexes"))["reflexes"]] == [1]
    assert [(each["event"], each["source"]) for each in (await site.get("/engine/events"))["events"]] == [
        ("poked", "api")
    ]


async def test_each_refusal_of_the_engine_has_its_status(agent, site, engine):
    async def run(name):
        return refused(await site.client.post("/engine/run", json={"name": name}))

    assert [await run(name) for name in ("broken", "absent", "divide", "divide", "divide")] == [400, 404, 422, 422, 422]
    for _ in range(5):
        await engine.tick()
    assert await run("divide") == 423
    assert [each["kind"] for each in (await site.get("/engine/decisions"))["decisions"]] == ["quarantine"]
    await agent.runtime.configure("the test", {"trusted": False})
    assert await run("greet") == 403


async def test_a_request_from_the_wrong_place_or_without_the_token_changes_nothing(site, engine):
    port = site.client.base_url.port
    cases = [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": f"Bearer {site.token[:-1]}"}, 401),
        ({"Authorization": f"Basic {site.token}"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
        ({"Host": f"site.example:{port}"}, 403),
        ({"Host": "localhost.site.example", "Origin": "http://localhost.site.example"}, 403),
    ]
    for headers, status in cases:
        assert refused(await site.client.post("/engine/emit", json=EMIT, headers=headers)) == status, headers
        assert refused(await site.client.get("/inspector/turns", headers=headers)) == status, headers
    in_query = await site.client.get(f"/engine/status?token={site.token}", headers={"Authorization": ""})
    assert refused(in_query) == 401 and in_query.headers["WWW-Authenticate"] == "Bearer"
    assert engine.events() == []
    forwarded = {"Host": "LocalHost:9", "Origin": "http://localhost:9", "Authorization": f"bearer {site.token}"}
    assert (await site.client.post("/engine/emit", json=EMIT, headers=forwarded)).status_code == 200


async def test_a_bad_body_or_route_changes_nothing(site, engine):
    async def in_chunks():
        for _ in range(MOST_BODY_BYTES // 1000 + 1):
            yield b" " * 1000

    cases = [
        ("emit", b"", 400),
        ("emit", b"{", 400),
        ("emit", b"[]", 400),
        ("emit", b"\xff\xfe", 400),
        ("emit", b'{"event": 1}', 400),
        ("emit", b'{"event": ""}', 400),
        ("emit", b'{"event": "a", "dat\\na": 1}', 400),
        ("emit", b'{"event": "a", "data": ' + b"[" * 9000 + b"]" * 9000 + b"}", 400),
        ("emit", b" " * (MOST_BODY_BYTES + 1), 413),
        ("emit", in_chunks(), 413),
        ("run", b"{}", 400),
        ("reflex", b'{"pipeline_name": "echo", "trigger_type": "at", "trigger_value": "1s"}', 400),
        ("reflex", b'{"pipeline_name": "echo", "trigger_type": "every", "trigger_value": "soon"}', 400),
        ("reflex", b'{"pipeline_name": "absent", "trigger_type": "every", "trigger_value": "1s"}', 404),
        ("status", b"{}", 405),
        ("nothing", b"{}", 404),
    ]
    for route, body, status in cases:
        assert refused(await site.client.post(f"/engine/{route}", content=body)) == status, (route, body)
    for path in ("/inspector/turns/absent", "/inspector/turns/absent/steps/1", "/%2e%2e/app.py"):
        assert refused(await site.client.get(path)) == 404
    assert (engine.events(), engine.reflexes(), engine.metrics()["pipelines_executed"]) == ([], [], 0)


async def test_only_the_pages_own_files_need_no_token(site):
    await site.start()
    for path, kind in (("/", "text/html"), ("/main.js", "text/javascript"), ("/base.css", "text/css")):
        response = await site.client.get(path, headers={"Authorization": ""})
        assert response.status_code == 200 and response.headers["Content-Type"].startswith(kind)
        assert "default-src 'none'" in response.headers["Content-Security-Policy"] and site.token not in response.text
    assert refused(await site.client.get("/", headers={"Host": "site.example"})) == 403


async def test_the_users_own_token_works_and_is_never_shown(agent, site):
    agent.environ["KOGNISANT_TOKEN"] = " my-own-token\r\n"
    await site.start()
    assert "my-own" not in site.server.page_address + site.server.token.advice
    response = await site.client.get("/engine/status", headers={"Authorization": "Bearer my-own-token"})
    assert response.status_code == 200


def test_a_blank_token_opens_nothing_and_an_unusable_one_is_refused():
    assert not Token({"KOGNISANT_TOKEN": " "}).is_in("Bearer ")
    with pytest.raises(UsageError, match="KOGNISANT_TOKEN"):
        Token({"KOGNISANT_TOKEN": "two words"})


def test_any_value_becomes_json_that_a_browser_reads():
    assert reply({"a": [float("inf"), "\ud83d"]}).body == b'{"a":[null,"\\ud83d"]}'
