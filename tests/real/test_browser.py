"""The report, and the command `teamgap view`, in real Chromium. The viewer's own jobs are in test_viewer_page.py."""

from pathlib import Path

import pytest
from support.browser import clean_page, fits
from support.helpers import hostile, start

import teamgap

pytestmark = pytest.mark.real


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


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [375, 1280])
def test_the_report_opens_with_its_verdict_and_every_page_fits(browser, folder, viewer, width, scheme):
    options = {"viewport": {"width": width, "height": 700}, "color_scheme": scheme}
    with clean_page(browser, Path(folder / "report.html").as_uri(), **options) as page:
        verdict = page.locator(".headline").first
        assert "sharing" in verdict.inner_text() and verdict.bounding_box()["y"] < 280
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert fits(page) and page.locator("figure svg").count() >= 4 and "<script>" in page.inner_text("main")
    with clean_page(browser, viewer, **options) as page:
        for link in ("tbody a", "text=Summary"):
            assert fits(page)
            page.locator(link).first.click()
            page.wait_for_load_state()
        assert fits(page) and page.locator(".headline").count() == 2
