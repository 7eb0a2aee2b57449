"""A diagnosed program's report and summary, in Chromium and in Firefox. A script answers its calls.

Playwright cannot drive a stock Firefox, so these go through WebDriver.
"""

import os

import pytest
from support import chain
from support.apart import network_of_its_own
from support.browser import viewing
from support.helpers import ROOT, program

pytestmark = pytest.mark.real
DESKTOP, PHONE = 1280, 390
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
CLIPPED = """return [...document.querySelectorAll("main *")].filter(each => {
    if (!each.checkVisibility() || each.closest("thead")) return false;
    const box = each.getBoundingClientRect(), chart = each.ownerSVGElement?.getBoundingClientRect();
    if (chart) return each.tagName == "text" && (box.left < chart.left - 1 || box.right > chart.right + 1);
    const hides = getComputedStyle(each).overflowX != "visible";
    const isCut = each.tagName == "TEXTAREA" && each.scrollHeight > each.clientHeight + 1;
    return isCut || box.right > innerWidth + 1 || (hides && each.scrollWidth > each.clientWidth + 1);
}).map(each => each.outerHTML.slice(0, 200))"""
DEAD_LINKS = """return [...new Set([...document.links].map(link => link.getAttribute("href")))].filter(
    href => href.startsWith("#") && !document.getElementById(href.slice(1)))"""
TARGET_IN_VIEW = """const target = document.querySelector(":target"), top = target.getBoundingClientRect().top;
return target.checkVisibility() && top > -1 && top < innerHeight"""


@pytest.fixture(scope="module", autouse=True)
def apart():
    """Firefox calls home at each start."""
    with pytest.MonkeyPatch.context() as patch, network_of_its_own():
        # A thread stays in the namespace that it was started in.
        patch.setattr("teamgap.models.threads._idle", [])
        yield


@pytest.fixture(scope="module")
def runs(apart, tmp_path_factory):
    return {agents: chain.diagnosed(agents, tmp_path_factory.mktemp("chain")) for agents in (3, 12)}


def started(name, scheme):
    from selenium import webdriver

    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.set_preference("layout.css.prefers-color-scheme.content-override", int(scheme == "light"))
        service = webdriver.FirefoxService(str(ROOT / ".tools/geckodriver/bin/geckodriver"))
    else:
        options = webdriver.ChromeOptions()
        options.add_argument(f"--blink-settings=preferredColorScheme={int(scheme == 'light')}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        service = webdriver.ChromeService(program("chromedriver"))
    options.binary_location = program("firefox-esr" if name == "firefox" else "chromium")
    options.add_argument("--headless")
    options.enable_bidi = True
    return (webdriver.Firefox if name == "firefox" else webdriver.Chrome)(options, service)


@pytest.fixture(scope="module", params=["chromium light", "chromium dark", "firefox light", "firefox dark"])
def driver(apart, request):
    name, scheme = request.param.split()
    with started(name, scheme) as driver:
        assert driver.execute_script(f"return matchMedia('(prefers-color-scheme: {scheme})').matches")
        yield driver


def open_at(driver, address, width):
    driver.get("about:blank")
    size = {"width": width, "height": 800}
    driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
    driver.get(address)
    assert driver.execute_script("return innerWidth") == width


def press(driver, *keys):
    from selenium.webdriver import ActionChains

    ActionChains(driver).send_keys(*keys).perform()


def tab_to(driver, selector):
    from selenium.webdriver import Keys

    for _ in range(40):
        press(driver, Keys.TAB)
        if driver.execute_script("return document.activeElement.matches(arguments[0])", selector):
            assert driver.execute_script("return getComputedStyle(document.activeElement).outlineStyle") != "none"
            return driver.switch_to.active_element
    pytest.fail(f"the keyboard does not reach {selector}")


def follow(driver, selector):
    from selenium.webdriver import Keys

    tab_to(driver, selector)
    press(driver, Keys.ENTER)


def test_nothing_is_clipped_no_link_is_dead_and_the_keyboard_reaches_every_part(driver, runs):
    for agents, run in runs.items():
        with viewing(run.folder) as viewer:
            for width in (DESKTOP, PHONE):
                report = (run.folder / "report.html").as_uri()
                for address in (report, f"{viewer}summary"):
                    open_at(driver, address, width)
                    check_the_page(driver, agents)
                open_at(driver, report, width)
                check_by_keyboard(driver, run)


def check_the_page(driver, agents):
    def texts(selector):
        return driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
        )

    assert texts(".headline")[0].startswith("Mend clerk.")
    assert sum(text.startswith("loses ") for text in texts(".part-losses svg text")) == agents
    assert "<b>all is in order</b>" in texts(".part-request .without pre")[0]
    lost, won = (each.rect for each in driver.find_elements("css selector", ".part-request .side"))
    assert (lost["y"] == won["y"]) == (driver.execute_script("return innerWidth") == DESKTOP)
    driver.execute_script(OPEN_ALL)
    assert driver.execute_script(CLIPPED) == [] and driver.execute_script(DEAD_LINKS) == []


def check_by_keyboard(driver, run):
    from selenium.webdriver import ActionChains, Keys

    follow(driver, ".to-change")
    folded = len(driver.find_elements("css selector", ".alike:not([open])"))
    follow(driver, ".alike:not([open]) summary")
    assert len(driver.find_elements("css selector", ".alike:not([open])")) == folded - 1
    box = tab_to(driver, "textarea")
    ActionChains(driver).key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).perform()
    selected = "const box = arguments[0]; return box.value.slice(box.selectionStart, box.selectionEnd)"
    assert driver.execute_script(selected, box) == run.diagnoses()[0]["carry"]

    driver.find_element("css selector", ".to-request").send_keys(Keys.ENTER)
    follow(driver, ".part-request .without a")
    assert driver.execute_script(TARGET_IN_VIEW)
    assert chain.WITHHELD in driver.find_element("css selector", ":target").text
    follow(driver, ":target .request summary")
    assert "You are the clerk." in driver.find_element("css selector", ":target .request").text
