import contextlib
import shutil

from playwright.async_api import async_playwright

from tests.support.availability import unavailable


@contextlib.asynccontextmanager
async def browser_page(**options):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Not installed: chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        try:
            page = await browser.new_page(**options)
            page.set_default_timeout(60_000)
            yield page
        finally:
            await browser.close()
