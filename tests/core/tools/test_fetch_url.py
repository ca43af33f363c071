import pytest

from tests.support.model_server import Response, calls

PAGE = b"<title>Guide</title><script>track()</script><h2>Use</h2>"
PAGE += b"<p>See <a href='api'>the\n API</a> &amp; this:<pre>a\n  b</pre>"


def html(body):
    return Response(200, body, {"Content-Type": "text/html; charset=utf-8"})


@pytest.fixture
async def site(agent):
    await agent.start({".env": "TOKEN=tk_9f8e7d6c5b4a39281706\n"}, profile="full", autonomy="full")
    return agent.another_model("site")


async def fetch(agent, *urls):
    agent.model.will(*(calls("fetch_url", url=url) for url in urls))
    await agent.turn()
    return agent.told()


async def test_a_page_comes_as_text_after_a_yes_even_in_the_full_tier(agent, site):
    site.pages["/docs/guide"] = html(PAGE)
    told = await fetch(agent, f"{site.root}/docs/guide")
    assert told == f"Guide\n\n## Use\n\nSee the API ({site.root}/docs/api) & this:\na\n  b"
    assert [each.detail for each in agent.approvals] == [f"{site.root}/docs/guide"]


async def test_a_no_sends_nothing(agent, site):
    agent.decide = lambda approval: "deny"
    assert "did not allow" in await fetch(agent, f"{site.root}/") and not site.visits


async def test_always_covers_one_site_and_a_redirect_to_another_asks_again(agent, site):
    other = agent.another_model("other")
    site.pages |= {"/a": html(b"A"), "/b": Response(302, b"", {"Location": "/c"})}
    site.pages["/c"] = Response(302, b"", {"Location": f"{other.root}/d"})
    agent.decide = lambda approval: "always" if site.root in approval.detail else "deny"
    assert "did not allow" in await fetch(agent, f"{site.root}/a", f"{site.root}/b")
    assert [each.detail for each in agent.approvals] == [f"{site.root}/a", f"{other.root}/d"] and not other.visits


@pytest.mark.parametrize("url", ["file:///etc/hostname", "http://docs.example@{host}/", "{host}", "http://[", ""])
async def test_an_address_that_could_mislead_is_refused_unasked(agent, site, url):
    agent.decide = lambda approval: "deny"
    told = await fetch(agent, url.format(host=site.root.removeprefix("http://")))
    assert told.startswith("Error: ") and not agent.approvals and not site.visits


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (Response(200, bytes(4_000_000)), "larger than the limit"),
        (Response(200, b"PK\0\0", {"Content-Type": "application/zip"}), "not text"),
        (Response(302, b"", {"Location": "/page"}), "redirects more than"),
        (Response(404, b"Gone"), "[HTTP 404]"),
    ],
    ids=["large", "binary", "loop", "missing"],
)
async def test_a_page_that_cannot_be_used_says_why(agent, site, response, words):
    site.pages["/page"] = response
    assert words in await fetch(agent, f"{site.root}/page")
