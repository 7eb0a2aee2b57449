"""The report in real Chromium: from a verdict to its evidence, an episode and a message. Scripts play, no model."""

import re
import shutil
from contextlib import chdir

import pytest
from support import desk
from support.browser import clean_page, fits
from support.helpers import HOSTILE, hostile
from support.lost_word import blamed_run
from support.standin import StandIn

import teamgap
from teamgap.registry import environment

pytestmark = pytest.mark.real

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 800}
ODD_NAME = "</text><script>window.hit=1</script>$x^$"
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return teamgap.diagnose(models="ref:secretive", out=tmp_path_factory.mktemp("report") / "demo")


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """A clerk that withholds in three tasks of four. The report is made after the program's files are gone."""
    code, out = tmp_path_factory.mktemp("code"), tmp_path_factory.mktemp("report") / "system"
    with StandIn(desk.model(lambda account: account % 4)) as model, pytest.MonkeyPatch.context() as patch, chdir(code):
        for name, value in model.environment.items():
            patch.setenv(name, value)
        file = desk.write_system(tasks=48, prices={"gpt-5.4-mini": "1000/5000"})
        teamgap.diagnose(file, out=out, concurrency=2, report=False)
    shutil.rmtree(code)
    teamgap.report(out)
    return teamgap.Run(out)


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    models = {ODD_NAME: "ref:ideal", "secretive": "ref:secretive", "inept": "ref:inept"}
    out = tmp_path_factory.mktemp("report") / "pairs"
    study = {"agents": models, "env": "maze", "models": list(models), "conditions": "team", "n": 2}
    teamgap.run(study, out=out, report=False)
    return teamgap.run("maze", models=hostile, conditions="team", n=1, judge="reader", out=out)


def opened(browser, run, viewport=LAPTOP, scheme="light"):
    return clean_page(browser, (run.folder.resolve() / "report.html").as_uri(), viewport=viewport, color_scheme=scheme)


def landing(page):
    """Return the episode, the event and the entry that a link led to, which must be highlighted and in view."""
    from playwright.sync_api import expect

    entry = page.locator(".entry:target, .entry:has(:target)")
    expect(page.locator(":target")).to_be_in_viewport()
    expect(entry).to_have_css("outline-style", "solid")
    episode, event = re.fullmatch(r"e(\w+)-(\d+)", page.locator(":target").get_attribute("id")).groups()
    return episode, int(event), entry


def texts_of(figure):
    return figure.locator("svg text").all_text_contents()


def test_each_verdict_is_one_click_from_its_evidence_and_from_a_message_that_shows_the_cause(browser, demo):
    from playwright.sync_api import expect

    rows = {row["id"]: row for row in demo.episodes()}
    with opened(browser, demo, PHONE) as page:
        expect(page.locator(".to-message").first).to_be_in_viewport()
        assert page.locator(".verdict").count() == len(demo.diagnoses()) == 4
        for verdict, diagnosis in zip(page.locator(".verdict").all(), demo.diagnoses(), strict=True):
            verdict.locator(".to-evidence").click()
            expect(page.locator(":target h2")).to_have_text(diagnosis["variant"])
            verdict.locator(".to-losses").click()
            expect(page.locator(":target svg").first).to_be_in_viewport()
            verdict.locator(".to-message").click()
            episode, event, _ = landing(page)
            row, kind = rows[episode], verdict.locator(".why b").inner_text()
            assert row["env"] == diagnosis["env"] and row["score"] < 1
            assert environment(row["env"]).finding_notes[kind].loss == diagnosis["cause"] == "sharing"
            # A reply that was passed on whole is shown as the message that follows it.
            assert any(event - each["events"][0] in (0, 1) for each in row["findings"] if each["kind"] == kind)


def test_the_contents_name_every_section_and_stay_in_view(browser, demo):
    from playwright.sync_api import expect

    with opened(browser, demo) as page:
        links = page.locator("#contents a").all()[1:]
        assert [link.inner_text() for link in links] == page.locator("h2").all_inner_texts()
        for link, heading in zip(links, page.locator("h2").all(), strict=True):
            link.click()
            expect(heading).to_be_in_viewport()
            expect(links[0]).to_be_in_viewport()


def test_one_chart_shows_the_fall_down_the_ladder_and_what_the_fix_wins_back(browser, demo):
    maze = demo.diagnoses()[0]
    with opened(browser, demo) as page:
        said = texts_of(page.locator("section figure").first)
    rungs = [text for text in said if ": " in text]
    assert rungs[:4] == ["solo-full: 1.00", "solo-split: 1.00", "team-pooled: 1.00", f"team: {maze['together']:.2f}"]
    assert rungs[4].startswith(f"with {maze['fix']}")
    assert f"sharing loses {maze['losses']['sharing']['mean']:.2f}" in said
    assert f"wins back {maze['confirmation']['gain']['mean']:.2f}, from" in " ".join(said)


def test_a_findings_example_is_the_worst_plain_team_game_and_says_why_it_matters(browser, demo):
    why = environment("maze").finding_notes["map-not-shared"].why
    ladder = [row for row in demo.episodes() if row["env"] == "maze" and row["stage"] != "confirmation"]
    plain = {row["id"]: row["score"] for row in ladder if row["condition"] == "team"}
    assert max(plain.values()) == 1
    with opened(browser, demo) as page:
        row = page.locator("tr", has_text="map-not-shared").first
        assert why in row.inner_text()
        row.locator("a").click()
        episode, _, _ = landing(page)
        assert plain[episode] == min(plain.values())
        assert why in page.locator("details[open] > .replay .flag", has_text="map-not-shared").first.inner_text()
        won = page.locator(".episode > summary", has_text="score 1.00")
        assert won.count() == page.locator(".part-change").count()


FOLLOW_EVERY_LINK = """() => [...new Set([...document.links].map(link => link.getAttribute("href")))].map(href => {
    location.replace(href);
    const target = document.querySelector(":target"), entry = target?.closest(".entry");
    const top = target?.getBoundingClientRect().top;
    const marked = Boolean(entry) && getComputedStyle(entry).outlineStyle == "solid";
    return {href, marked, seen: Boolean(target?.checkVisibility()) && top > -1 && top < innerHeight};
})"""


@pytest.mark.parametrize("sample", ["demo", "system"])
def test_every_link_has_a_target_and_each_link_to_a_message_highlights_it(browser, request, sample):
    with opened(browser, request.getfixturevalue(sample)) as page:
        ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
        assert len(ids) == len(set(ids))
        links = page.evaluate(FOLLOW_EVERY_LINK)
    to_episodes = [link for link in links if re.fullmatch(r"#e\w+-\d+", link["href"])]
    assert len(to_episodes) >= 4
    assert [link["href"] for link in links if not link["seen"]] == []
    assert [link["href"] for link in to_episodes if not link["marked"]] == []


CUT_OFF_CELLS = """() => [...document.querySelectorAll("td")].filter(cell => {
    const box = cell.getBoundingClientRect(), frame = cell.closest(".scroll").getBoundingClientRect();
    return box.right > Math.min(frame.right, innerWidth) + 1 || cell.scrollWidth > cell.clientWidth + 1;
}).map(cell => cell.innerText)"""


@pytest.mark.parametrize("sample", ["demo", "system", "pairs"])
def test_on_a_phone_every_number_is_in_view_under_its_columns_name(browser, request, sample):
    with opened(browser, request.getfixturevalue(sample), PHONE) as page:
        page.evaluate(OPEN_ALL)
        assert fits(page)
        assert page.locator("td").count() > 50 and page.evaluate(CUT_OFF_CELLS) == []
        cell = page.locator("td[data-label='95% interval']").first
        assert cell.evaluate("cell => getComputedStyle(cell, '::before').content") == '"95% interval"'


def test_a_systems_report_graphs_its_seats_and_leads_to_the_withheld_result(browser, system):
    plain = [row for row in system.episodes() if row["condition"] == "team"]
    with opened(browser, system) as page:
        said = texts_of(page.locator(".drawing", has_text="Who told whom"))
        # In each task, one reply is passed on.
        assert said[0] == "clerk" and "the agent to mend" in said[: said.index("writer")]
        assert said[-1] == f"{len(plain)}\u00d7"
        assert set(page.locator("td[data-label=team]").all_text_contents()) == {"desk"}
        page.click(".to-message")
        entry = landing(page)[2].inner_text()
        assert "clerk" in entry and "all is in order there" in entry


def test_a_blamed_reply_is_one_click_from_the_top(browser):
    run, _ = blamed_run()
    teamgap.report(run)
    with opened(browser, run) as page:
        page.click(".to-message")
        assert "I forget." in landing(page)[2].inner_text() and "went on to score 100" in landing(page)[2].inner_text()
        page.get_by_text("Read that play").first.click()
        assert landing(page)[0] == run.blames()[0]["alternative"]["episode"]


def test_markup_stays_text_in_messages_and_in_the_heat_map_of_pairs(browser, pairs):
    with opened(browser, pairs) as page:
        page.evaluate(OPEN_ALL)
        said = texts_of(page.locator(".drawing", has_text="Ordered pairs"))
        assert ODD_NAME in "".join(said) and sum(bool(re.fullmatch(r"-?\d\.\d\d", text)) for text in said) == 9
        assert HOSTILE[:60] in page.inner_text("main") and not page.locator("img, script").count()


def luminance(colour):
    """By WCAG 2."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


SMALLEST_LETTERING = """all => Math.min(...all.map(
    text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a
))"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("sample", ["system", "pairs"])
def test_chart_text_is_legible_on_a_phone_in_light_and_dark(browser, request, sample, scheme):
    with opened(browser, request.getfixturevalue(sample), PHONE, scheme) as page:
        paper = luminance(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        (fill,) = set(page.eval_on_selector_all("svg text", "all => all.map(text => getComputedStyle(text).fill)"))
        assert page.eval_on_selector_all("svg text", SMALLEST_LETTERING) >= 8.5
    assert (paper > 0.5) == (scheme == "light")
    assert (max(paper, luminance(fill)) + 0.05) / (min(paper, luminance(fill)) + 0.05) >= 7
