"""The report and the viewer in real Chromium."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from support.helpers import HOSTILE, hostile, program, start

import teamgap

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("browser") / "run"
    teamgap.diagnose("maze", "menu", models="ref:secretive", settings={"candidates": 1}, out=out)
    teamgap.run("maze", models=hostile, conditions="team", n=1, judge="reader", out=out)
    return out


@pytest.fixture(scope="module")
def viewer(folder):
    process = start("view", folder)
    try:
        yield process.stdout.readline().strip()
    finally:
        process.terminate()
        process.communicate()


@contextmanager
def clean_page(browser, home, **options):
    """A page that fails the test on any console error, or any request that leaves `home`."""
    page, faults = browser.new_page(**options), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith((home, "data:")) or faults.append(request.url))
    page.goto(home)
    yield page
    assert page.evaluate("window.hit") is None
    page.close()
    assert not faults


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [375, 1280])
def test_the_report_opens_with_its_verdict_and_every_page_fits(browser, folder, viewer, width, scheme):
    options = {"viewport": {"width": width, "height": 700}, "color_scheme": scheme}
    with clean_page(browser, Path(folder / "report.html").as_uri(), **options) as page:
        verdict = page.locator(".headline").first
        assert "sharing" in verdict.inner_text() and verdict.bounding_box()["y"] < 200
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert fits(page) and page.locator("figure svg").count() >= 4 and "<script>" in page.inner_text("main")
    with clean_page(browser, viewer, **options) as page:
        for link in ("tbody a", "text=Summary"):
            assert fits(page)
            page.locator(link).first.click()
            page.wait_for_load_state()
        assert fits(page) and page.locator(".headline").count() == 2


def test_an_episode_is_found_and_stepped_through_by_keyboard(browser, viewer):
    from playwright.sync_api import expect

    def press(key, step):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator("#place")).to_contain_text(step)

    with clean_page(browser, viewer) as page:
        for name, value in (("env", "maze"), ("condition", "team")):
            page.select_option(f"[name={name}]", value)
        page.select_option("[name=finding]", "map-not-shared")
        with page.expect_navigation():
            page.click("button")
        with page.expect_navigation():
            page.locator("tbody a").first.click()
        route = page.locator(".board .path").count()
        press("Home", "step 1 of")
        assert page.locator(".board .path").count() == 1 < route
        press("ArrowRight", "step 2 of")
        press("ArrowLeft", "step 1 of")
        press("End", "step")
        with page.expect_navigation():
            page.locator("aside li a").first.click()
        expect(page.locator(".entry.said.current")).to_be_in_viewport()
        press("1", "step")
        assert not page.locator(".board").count() and "The rules to seat 0" not in page.inner_text("main")


def test_a_model_s_markup_stays_text_in_the_viewer(browser, viewer):
    with clean_page(browser, viewer) as page:
        page.goto(f"{viewer}?status=ungraded")
        with page.expect_navigation():
            page.locator("tbody a").first.click()
        assert HOSTILE[:60] in page.inner_text(".log") and not page.locator("img").count()
