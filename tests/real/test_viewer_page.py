"""The viewer's jobs in real Chromium. Every page fails its test on a console error or an outside request."""

import asyncio
import json
import re
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import desk, relay_team
from support.browser import clean_page, fits, viewing
from support.helpers import HOSTILE, hostile, wait_until
from support.standin import StandIn
from support.sums import NoSettings, Pair

import teamgap
from teamgap.core.events import Asked, Reply, Said, Told
from teamgap.core.fixes.built_in import FOUR_STEPS
from teamgap.core.wording import dollars

pytestmark = pytest.mark.real

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 720}


def expect(*arguments):
    from playwright.sync_api import expect

    return expect(*arguments)


@contextmanager
def sample(folder):
    with viewing(folder) as url:
        run = teamgap.Run(folder)
        yield SimpleNamespace(url=url, run=run, rows=run.episodes())


@pytest.fixture(scope="module")
def mazes(tmp_path_factory):
    """Three mazes down the ladder, a relay and a control of each team game, and a model that writes markup."""
    out = tmp_path_factory.mktemp("mazes") / "run"
    teamgap.run("maze", models="ref:secretive", n=3, out=out, report=False)
    teamgap.fork(out, at=6, seats={0: "ref:ideal", 1: "ref:ideal"}, report=False)
    teamgap.run("maze", models=hostile, conditions="team", n=1, judge="reader", out=out, report=False)
    with sample(out) as served:
        yield served


@pytest.fixture(scope="module")
def economy(tmp_path_factory):
    """One long game."""
    out = tmp_path_factory.mktemp("economy") / "run"
    teamgap.run("sharing", models="ref:secretive", conditions="team", n=1, out=out, report=False)
    with sample(out) as served:
        yield served


@pytest.fixture(scope="module")
def blamed(tmp_path_factory):
    out = tmp_path_factory.mktemp("blamed") / "run"
    teamgap.run("maze", models="ref:ideal,slip=0.3", conditions="team", n=4, out=out, report=False)
    teamgap.blame(out, report=False)
    with sample(out) as served:
        yield served


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """A program's run against a stand-in model. The program's own files are gone before it is viewed."""
    home, out = tmp_path_factory.mktemp("program"), tmp_path_factory.mktemp("system") / "run"
    with pytest.MonkeyPatch.context() as patch, StandIn(desk.model(withholds=lambda account: True)) as server:
        patch.chdir(home)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        file = desk.write_system(tasks=1, fixes={"bigger": {"seat": "writer", "model": "gpt-5.4"}})
        conditions = ["team", "team-pooled", "four-steps:writer", "mute:clerk", "bigger"]
        teamgap.run(file, conditions=conditions, out=out, concurrency=1, report=False)
    shutil.rmtree(home)
    with sample(out) as served:
        yield served


@pytest.fixture(scope="module")
def twelve_players(tmp_path_factory):
    out = tmp_path_factory.mktemp("twelve") / "run"
    settings = {"agents": 12, "rounds": 2}
    teamgap.run("sharing", models="ref:secretive", conditions="team", n=1, settings=settings, out=out, report=False)
    with sample(out) as served:
        yield served


@pytest.fixture(scope="module")
def twelve_callers(tmp_path_factory):
    home = tmp_path_factory.mktemp("relay")
    with pytest.MonkeyPatch.context() as patch, StandIn(relay_team.respond) as server:
        patch.chdir(home)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        teamgap.run(relay_team.write_system(), conditions="team", out="run", report=False)
    with sample(home / "run") as served:
        yield served


def row_of(served, condition, place=0):
    return [row for row in served.rows if row["condition"] == condition][place]


def open_episode(page, served, row, more=""):
    page.goto(f"{served.url}episode?id={row['id']}{more}")


def listed(page):
    return page.locator("a.open").all_inner_texts()


def short_ids(rows):
    return [row["id"][:8] for row in rows]


def follow(page, locator):
    with page.expect_navigation():
        locator.click()


def search(page, words, within=""):
    page.fill("[name=q]", words)
    page.select_option("[name=in]", within)
    follow(page, page.get_by_role("button", name="Filter"))
    expect(page.locator("#unindexed")).to_have_count(0)


def is_uncovered(locator):
    """Whether an element's first line is on the screen, with nothing on top of it."""
    return locator.evaluate(
        "e => { const b = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(b.x + 20, b.y + 9)) }"
    )


def test_one_click_leads_from_a_verdict_to_its_message(browser):
    teamgap.diagnose("maze", models="ref:secretive", out="run", report=False)
    with viewing("run") as url, clean_page(browser, url) as page:
        follow(page, page.get_by_role("link", name="Summary"))
        finding = page.inner_text(".verdict .why b")
        follow(page, page.locator("a.to-message"))
        assert finding in page.locator(".entry.current .tag").all_inner_texts()
        assert is_uncovered(page.locator(".entry.current"))


def test_a_search_counts_its_matches_and_leads_to_the_message(browser, mazes):
    def holding(words, *kinds):
        return [
            row
            for row in mazes.rows
            if any(isinstance(event, kinds) and words in event.text for event in mazes.run.events(row["id"]))
        ]

    with clean_page(browser, mazes.url) as page:
        search(page, "MOVE to 0,1", "messages")
        expected = holding("move to (0, 1)", Reply, Said)
        assert 0 < len(expected) < len(mazes.rows) and listed(page) == short_ids(expected)
        assert page.inner_text("#count") == f"{len(expected)} of {len(mazes.rows)} episodes match"
        follow(page, page.locator(".hit a").first)
        expect(page.locator(".entry.current mark")).to_have_text("move to (0, 1")
        assert is_uncovered(page.locator(".entry.current"))

        page.goto(mazes.url)
        search(page, "write to each other")
        assert listed(page) == short_ids(holding("write to each other", Told)) != []
        search(page, "write to each other", "messages")
        assert not listed(page)


def test_the_list_sorts_keeps_relays_apart_and_keeps_the_parent(browser, mazes):
    with clean_page(browser, mazes.url) as page:
        scored = [row for row in mazes.rows if row["score"] is not None]
        unscored = [row for row in mazes.rows if row["score"] is None]
        for sign in (1, -1):
            follow(page, page.get_by_role("link", name="score"))
            assert listed(page) == short_ids(sorted(scored, key=lambda row: sign * row["score"]) + unscored)

        page.goto(f"{mazes.url}?condition=team")
        assert listed(page) == short_ids(row for row in mazes.rows if row["condition"] == "team")
        follow(page, page.locator("a.open").first)
        follow(page, page.get_by_role("link", name="Its forks"))
        assert len(listed(page)) == 2
        page.select_option("[name=condition]", "team+relay@6")
        follow(page, page.get_by_role("button", name="Filter"))
        assert listed(page) == short_ids([row_of(mazes, "team+relay@6")])


def test_find_reaches_every_message_and_prompt_of_a_long_episode(browser, economy):
    (row,) = economy.rows
    texts = [event.text for event in economy.run.events(row["id"]) if isinstance(event, Told | Asked | Reply)]
    with clean_page(browser, economy.url) as page:
        open_episode(page, economy, row, "&at=3")
        assert len(texts) > 120 and set(texts) <= set(page.locator(".game pre").all_text_contents())
        page.keyboard.press("o")
        expect(page.locator(".game details:not([open])")).to_have_count(0)


def test_stepping_loads_no_page_and_loses_no_key_while_the_server_is_silent(browser, economy):
    with clean_page(browser, economy.url) as page:
        open_episode(page, economy, economy.rows[0])
        page.evaluate("window.samePage = true")
        held = []
        page.route("**/picture?*", lambda route: held.append(route))
        for key in ["Home", *["ArrowRight"] * 30, *["ArrowLeft"] * 4]:
            page.keyboard.press(key)
        assert page.inner_text("#place").startswith("step 27 of") and len(held) == 1
        page.unroute("**/picture?*")

        for key in ["1", "Home", "j", "j"]:
            page.keyboard.press(key)
        expect(page.locator("#place")).to_contain_text("step 3 of")
        assert page.input_value("#agent") == "1" and not page.locator(".picture").count()
        assert page.evaluate("window.samePage")


def test_the_picture_follows_the_steps_and_stays_in_view(browser, mazes):
    with clean_page(browser, mazes.url, viewport=LAPTOP) as page:
        open_episode(page, mazes, row_of(mazes, "team"))
        route = page.locator(".board .path")
        whole = route.count()
        page.keyboard.press("Home")
        expect(route).to_have_count(1)
        page.keyboard.press("End")
        expect(route).to_have_count(whole)
        assert whole > 1 and page.evaluate("scrollY") > 0
        for _ in range(8):
            page.keyboard.press("ArrowLeft")
            assert is_uncovered(page.locator(".entry.current"))
            expect(page.locator(".board").first).to_be_in_viewport(ratio=0.95)


def test_a_clicked_message_has_an_address(browser, mazes):
    with clean_page(browser, mazes.url) as page:
        open_episode(page, mazes, row_of(mazes, "team"))
        assert page.locator(".entry a.address").count() == page.locator(".entry").count()
        message = page.locator(".entry.said").nth(7)
        name, own = message.get_attribute("id"), message.locator("a.address").evaluate("link => link.href")
        message.locator("pre").click()
        expect(page).to_have_url(own)
        page.reload()
        assert page.get_attribute(".entry.current", "id") == name and is_uncovered(page.locator(".entry.current"))


def test_a_link_to_a_reply_lands_on_its_highlighted_message(browser, mazes, economy):
    with clean_page(browser, mazes.url) as page:
        row = row_of(mazes, "team", 1)
        events = mazes.run.events(row["id"])
        cited = row["findings"][0]["events"][0]
        page.goto(f"{mazes.url}?condition=team&instance=1")
        follow(page, page.get_by_role("link", name=row["findings"][0]["kind"]))
        assert page.inner_text(".entry.current pre") == events[cited].text
        assert row["findings"][0]["kind"] in page.inner_text(".entry.current")
        page.keyboard.press("Home")
        page.locator(".findings a").first.click()
        assert page.inner_text(".entry.current pre") == events[cited].text
    for served in (mazes, economy):
        row = row_of(served, "team")
        replies = [pair for pair in enumerate(served.run.events(row["id"])) if isinstance(pair[1], Reply)]
        with clean_page(browser, served.url, viewport=PHONE) as page:
            for index, reply in (replies[0], replies[-1]):
                open_episode(page, served, row, f"&at={index}")
                assert page.locator(".entry.current pre").first.inner_text() == reply.text
                assert is_uncovered(page.locator(".entry.current"))


def test_a_fork_names_both_teams_keeps_both_games_whole_and_opens_at_the_cut(browser, mazes):
    fork = row_of(mazes, "team+relay@6")
    said = [[e.text for e in mazes.run.events(fork[key]) if isinstance(e, Said)] for key in ("id", "parent")]
    with clean_page(browser, mazes.url, viewport=LAPTOP) as page:
        both = "ref:secretive (scripted), then ref:ideal (scripted)"
        assert both in page.locator("tr", has_text=fork["id"][:8]).inner_text()
        open_episode(page, mazes, fork)
        assert both in page.inner_text("#about")
        assert page.inner_text(".entry.current pre") == said[0][6] and is_uncovered(page.locator(".entry.current"))
        assert [is_uncovered(cut) for cut in page.locator(".cut").all()] == [True, True]
        for key in ("End", "Home"):
            page.keyboard.press(key)
            assert [game.locator(".said pre").all_inner_texts() for game in page.locator(".game").all()] == said

        page.locator(".game").last.locator(".said pre").last.click()
        expect(page).to_have_url(re.compile("side=parent"))
        page.reload()
        assert page.locator(".game").last.locator(".current pre").inner_text() == said[1][-1]


def _whisper(table, pair, settings):
    table.tell("A secret.", to=[0, 2])
    table.tell("News.", to=[0, 1, 2])
    for audience in ([1, 2], [2]):
        table.say(0, (yield from table.ask(0)), to=audience)


WHISPERS = teamgap.Environment(
    name="whispers",
    version=1,
    about="Three seats, not all of which hear everything.",
    settings=NoSettings,
    instance=Pair,
    generate=lambda rng, settings: Pair(a=0, b=0),
    seats=lambda _: 3,
    play=_whisper,
    grade=lambda game: teamgap.Grade(1.0),
)


def test_a_message_to_two_of_three_seats_names_them(browser):
    teamgap.run(WHISPERS, models=hostile, conditions="team", n=1, out="run", report=False)
    with viewing("run") as url, clean_page(browser, url) as page:
        follow(page, page.locator("a.open"))
        audiences = [heading.partition(" to ")[2] for heading in page.locator("a.address").all_inner_texts()]
        assert audiences == ["seats 0, 2", "all", "seats 1, 2, turn 1", "seat 2, turn 2"]


@pytest.fixture
def slow_model():
    """A stand-in that answers its first call, and the others once its gate is released."""
    gate, replies = threading.Semaphore(1), iter(["alpha", "beta", "gamma", "delta"])

    async def respond(request):
        assert await asyncio.to_thread(gate.acquire, timeout=60)
        return next(replies)

    with StandIn(respond) as server:
        yield server, gate


def test_a_run_that_is_going_updates_by_itself(browser, slow_model):
    server, gate = slow_model
    options = {"conditions": "team", "n": 2, "concurrency": 1, "out": "run", "report": False}
    options["models"] = f"server:stand-in,url={server.url}/v1,price=1000/1000"
    playing = threading.Thread(target=teamgap.run, args=(WHISPERS,), kwargs=options, daemon=True)
    playing.start()
    wait_until(lambda: len(server.calls) == 2)
    with viewing("run") as url, clean_page(browser, url) as episode, clean_page(browser, url) as found:
        follow(episode, episode.locator("a.open").first)
        found.goto(f"{url}?q=delta")
        expect(found.locator("#progress")).to_contain_text(
            re.compile(r"^Going: playing\. 0 of 2 episodes ended, 1 call, \$")
        )
        expect(found.locator("#count")).to_have_text("0 of 2 episodes match")
        episode.keyboard.press("Home")
        episode.locator("a.address").nth(1).focus()
        found.get_by_role("link", name="score").focus()
        gate.release(3)
        playing.join()
        cost = sum(row["cost"] for row in teamgap.Run("run").episodes())
        expect(found.locator("#progress")).to_have_text(f"2 of 2 episodes ended, 4 calls, {dollars(cost)} spent")
        expect(found.locator(".hit mark")).to_have_text("delta")
        expect(episode.locator(".said pre").first).to_have_text("alpha")
        expect(episode.locator("h1")).to_contain_text("score 1.00")
        assert cost > 0 and episode.inner_text("#place") == "step 1 of 4"
        expect(episode.locator("a.address").nth(1)).to_be_focused()
        expect(found.get_by_role("link", name="score")).to_be_focused()
    assert not list(Path("run").glob("run.sqlite-*"))


def test_a_system_shows_its_calls_by_seat_and_what_each_control_changed(browser, system):
    def marks(kind):
        return page.locator(f".timeline a.{kind}").all_inner_texts()

    with clean_page(browser, system.url, viewport=LAPTOP) as page:
        open_episode(page, system, row_of(system, "team"))
        lanes = [row.inner_text().split() for row in page.locator(".timeline tr").all()]
        assert lanes == [["clerk", "1", "2"], ["writer", "3"]]
        assert (marks("tool"), marks("replayed"), marks("changed")) == (["1"], [], [])
        assert "look_up({})" in page.inner_text(".game") and "balance of 1000" in page.inner_text(".game")

        for condition, changed, replayed, words in [
            ("team-pooled", ["3"], ["1", "2"], "clerk got from look_up:\nThe ledger shows a balance of 1000."),
            ("mute:clerk", ["1"], [], "muted"),
            ("bigger", ["3"], ["1", "2"], "gpt-5.4"),
            ("four-steps:writer", ["3"], ["1", "2"], FOUR_STEPS),
        ]:
            open_episode(page, system, row_of(system, condition))
            assert (marks("changed"), marks("replayed")) == (changed, replayed)
            page.click(".timeline a.changed")
            assert words in page.inner_text(".entry.current .change")

        page.click(".entry.current .request summary")
        assert page.locator(".entry.current .request pre").first.inner_text().startswith("You are the writer.")
        sent = page.request.get(page.locator(".entry.current .request a").evaluate("link => link.href")).text()
        assert json.loads(sent)["messages"][0]["content"] == f"You are the writer.\n\n{FOUR_STEPS}"

        page.goto(system.url)
        search(page, "You are the writer", "prompts")
        follow(page, page.locator(".hit a").first)
        expect(page.locator(".entry.current .request mark")).to_be_visible()


def test_blame_stands_beside_the_transcript_and_leads_to_continuations(browser, blamed):
    (blame,) = blamed.run.blames()
    with clean_page(browser, blamed.url, viewport=LAPTOP) as page:
        assert len(listed(page)) == 4
        open_episode(page, blamed, blame, f"&at={blame['event']}")
        expect(page.locator("aside figure svg")).to_be_in_viewport()
        assert page.inner_text(".entry.current.blamed pre") == blame["text"]
        follow(page, page.get_by_role("link", name="Read that play"))
        assert page.inner_text(".entry.current pre") == blame["alternative"]["text"]


def test_a_model_s_markup_stays_text_in_results_and_episodes(browser, mazes):
    with clean_page(browser, mazes.url) as page:
        search(page, '<script>window.hit=1</script> <img src="')
        assert "<script>window.hit=1</script> <img" in page.inner_text(".hit") and not page.locator("img").count()
        follow(page, page.locator(".hit a"))
        page.keyboard.press("0")
        expect(page.locator(".notes")).to_contain_text("Only what this agent wrote")
        assert HOSTILE[:60] in page.inner_text(".log") and not page.locator("img").count()
        policy = page.get_attribute("meta[http-equiv]", "content")
        assert "default-src 'none'" in policy and "script-src 'self';" in policy


@pytest.mark.parametrize(("viewport", "scheme"), [(PHONE, "dark"), (LAPTOP, "light")])
def test_every_page_fits(browser, mazes, economy, system, blamed, viewport, scheme):
    for served in (mazes, economy, system, blamed):
        with clean_page(browser, served.url, viewport=viewport, color_scheme=scheme) as page:
            expect(page.locator(".score").first).to_be_in_viewport()
            assert fits(page)
            open_episode(page, served, served.rows[-2 if served is mazes else -1])
            page.keyboard.press("o")
            assert fits(page)


def test_a_search_finds_what_a_page_shows_beside_the_log(browser, twelve_players, twelve_callers):
    finding = twelve_players.rows[0]["findings"][0]
    for served, texts in [
        (twelve_players, ["agent_3 leaves", "agent_3, round 2", finding["kind"], finding["note"]]),
        (twelve_callers, ["Draft the almanac", "Signed and sealed", "a bound volume"]),
    ]:
        with clean_page(browser, served.url, viewport=PHONE) as page:
            for words in texts:
                page.goto(served.url)
                search(page, words)
                follow(page, page.locator(".hit a"))
                expect(page.locator("mark")).to_have_text(words)
                expect(page.locator("mark")).to_be_in_viewport()


def test_a_search_finds_an_episode_by_the_start_of_its_id(browser, blamed):
    (blame,) = blamed.run.blames()
    with clean_page(browser, blamed.url) as page:
        for words in (blame["id"], blame["id"][:8].upper(), blame["alternative"]["episode"][:8]):
            search(page, words)
            assert listed(page) == [words[:8].lower()]


def test_an_open_page_shows_the_run_that_takes_the_folder(browser):
    options = {"conditions": "team", "out": "run", "report": False}
    teamgap.run("maze", n=3, **options)
    with viewing("run") as url, browser.new_page() as page:
        page.goto(url)
        expect(page.locator("#progress")).to_contain_text("3 of 3")
        page.evaluate("window.samePage = true")
        shutil.rmtree("run")
        expect(page.locator("#progress")).to_contain_text("holds no teamgap run")
        run = teamgap.run("maze", n=1, seed=1, **options)
        expect(page.locator("a.open")).to_have_text(short_ids(run.episodes()))
        assert page.evaluate("window.samePage") is None


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [("nowhere", 404, "no page at /nowhere"), ("episode?id=<i>z", 400, "'<i>z'"), ("?from=x", 400, "must be a number")],
)
def test_a_wrong_link_gets_a_page_with_a_way_back(browser, economy, path, status, message):
    with browser.new_page() as page:
        assert page.goto(economy.url + path).status == status and message in page.inner_text(".alert")
        follow(page, page.get_by_role("link", name="Back to the episodes"))
        assert listed(page) == short_ids(economy.rows)


def test_switching_the_agent_keeps_the_focus(browser, twelve_players):
    with clean_page(browser, twelve_players.url) as page:
        open_episode(page, twelve_players, twelve_players.rows[0], "&seat=10&at=100")
        top = page.evaluate("scrollY")
        page.locator("#agent").focus()
        assert page.evaluate("scrollY") == top
        page.keyboard.press("ArrowDown")
        expect(page).to_have_url(re.compile("seat=11"))
        expect(page.locator("#agent")).to_be_focused()

        own = page.locator(".said a.address", has_text=re.compile("^agent_11 to")).first
        heading = own.inner_text()
        own.focus()
        page.keyboard.press("a")
        expect(page.locator(".picture")).to_have_count(1)
        expect(page.locator(":focus")).to_have_text(heading)
        # Agent 0 never saw the other's prompt.
        page.locator("a.address", has_text="Prompt for agent_11").first.focus()
        page.keyboard.press("0")
        expect(page.locator(".picture")).to_have_count(0)
        expect(page.locator(".entry.current a.address")).to_be_focused()


def clipping(page):
    """Return the classes of the elements that hide a part of what they hold."""
    return page.evaluate("""[...document.querySelectorAll("main *")]
        .filter(e => e.offsetWidth > 1 && getComputedStyle(e).overflow !== "visible")
        .filter(e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight).map(e => e.className)""")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_twelve_agents_fit_a_phone(browser, twelve_players, twelve_callers, scheme):
    for served, scrolling in ((twelve_players, []), (twelve_callers, ["timeline"])):
        with clean_page(browser, served.url, viewport=PHONE, color_scheme=scheme) as page:
            open_episode(page, served, served.rows[0], "&at=30")
            assert page.locator(".controls").bounding_box()["height"] < 0.15 * PHONE["height"]
            assert fits(page) and not clipping(page) and is_uncovered(page.locator(".entry.current"))
            page.keyboard.press("p")
            expect(page.locator(".picture")).to_be_in_viewport()
            assert fits(page) and clipping(page) == scrolling
            page.locator("aside a").last.press("Enter")
            assert is_uncovered(page.locator(".entry.current"))
            expect(page.locator(".entry.current a.address")).to_be_focused()


def test_the_keyboard_reaches_and_scrolls_a_wide_box(browser, twelve_callers):
    with clean_page(browser, twelve_callers.url, viewport=PHONE) as page:
        open_episode(page, twelve_callers, twelve_callers.rows[0])
        page.locator("#overview").press("Enter")
        for key in ("Tab", "Tab", "ArrowRight"):
            page.keyboard.press(key)
        timeline = page.locator(".timeline")
        expect(timeline).to_be_focused()
        expect(timeline).to_have_css("outline-style", "solid")
        expect(timeline).not_to_have_js_property("scrollLeft", 0)


def test_pages_speak_of_tasks_and_agents(browser, twelve_callers):
    with clean_page(browser, twelve_callers.url) as page:
        follow(page, page.get_by_role("link", name="task"))
        texts = page.inner_text("main")
        open_episode(page, twelve_callers, twelve_callers.rows[0], "&seat=0")
        assert not re.search("seat|instance", texts + page.inner_text("main"))


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE])
def test_the_page_stays_in_place_when_the_progress_arrives(browser, twelve_players, viewport):
    with browser.new_page(viewport=viewport) as page:
        held = []
        page.route("**/progress", lambda route: held.append(route))
        open_episode(page, twelve_players, twelve_players.rows[0])
        # Playwright calls a route's handler only while it is asked for something.
        wait_until(lambda: page.title() and held)
        before = page.locator("h1").bounding_box()
        held[0].continue_()
        expect(page.locator("#progress")).to_contain_text("1 of 1")
        assert page.locator("h1").bounding_box() == before
