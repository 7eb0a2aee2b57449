"""What a provider holds for a program is followed, or the run stops."""

import pytest
from support.holding import Holding
from support.tiny import write_tiny

import teamgap

pytestmark = pytest.mark.slow

OPENING = """
def create(**body):
    return json.loads(post("/responses", {"model": "gpt-5.4-mini", **body}))
def text(response):
    return response["output"][0]["content"][0]["text"]
clerk = {"role": "developer", "content": "You are the clerk."}
go = {"role": "user", "content": "Go."}
"""
PROGRAMS = {
    "previous_response_id": """
first = create(input=[clerk, go])
second = create(input="More.", previous_response_id=first["id"])
""",
    "conversation": """
chat = json.loads(post("/conversations", {"items": [clerk]}))["id"]
create(input="Go.", conversation=chat)
second = create(input="More.", conversation=chat)
""",
    "item_reference": """
first = {"type": "item_reference", "id": create(input=[clerk, go])["output"][0]["id"]}
second = create(input=[clerk, go, first, {"role": "user", "content": "More."}])
""",
}
LEAD = {
    "previous_response_id": 'input="Well?", previous_response_id=second["id"]',
    "conversation": 'input="Well?", conversation=chat',
    "item_reference": 'input=[{"type": "item_reference", "id": second["output"][0]["id"]}, go]',
}
FOUND = "The record of the order says ok."
every_kind = pytest.mark.parametrize("kind", PROGRAMS)


def model(texts):
    if "You are the lead." in texts[0]:
        return "ok" if FOUND in texts else "no idea"
    return FOUND if "More." in texts else "I will look it up in the records."


@pytest.fixture
def provider(upstream, monkeypatch):
    with Holding(model) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
        server.shutdown()


def write_team(kind):
    last = f'return text(create(instructions="You are the lead.", {LEAD[kind]}))'
    write_tiny(OPENING + PROGRAMS[kind] + last, seats={"lead": "You are the lead"})


@every_kind
def test_one_agent_stays_one_and_is_heard(play, provider, cli, kind):
    write_team(kind)
    (row,) = play()
    assert (row["score"], row["seat_calls"]) == (1, {"clerk": 2, "lead": 1})
    (transcript,) = cli("export", "run", "--what", "transcripts").rows
    assert [each["to_names"] for each in transcript["messages"] if FOUND in each.values()] == [["lead"]]


@pytest.mark.parametrize("kind", ["previous_response_id", "item_reference"])
def test_a_replayed_id_that_the_provider_has_forgotten_is_spelled_out(play, provider, kind):
    write_team(kind)
    play()
    before = provider.read[-1]
    provider.forget()
    changed = next(row for row in play(conditions="four-steps:lead") if row["condition"] != "team")
    assert (changed["score"], changed["calls"], provider.read[-1][1:]) == (1, 1, before[1:])


@every_kind
@pytest.mark.filterwarnings("ignore:tiny does not replay")
def test_a_muted_reply_reaches_those_who_only_name_it(play, provider, kind):
    write_team(kind)
    play(conditions="mute:clerk")
    assert "lead" in provider.read[-1][0] and "I have nothing to add." in provider.read[-1]


def test_a_background_response_is_billed_and_replayed_whole(play, provider):
    body = """
begun = create(input=[clerk, {"role": "user", "content": "More."}], background=True)
while True:
    now = json.loads(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/responses/" + begun["id"]).read())
    if now["status"] == "completed":
        return text(create(instructions="You are the lead.", input=text(now)))
"""
    write_tiny(OPENING + body, prices={"gpt-5.4-mini": "1/10"})
    (row,) = play()
    assert (row["score"], row["cost"]) == (1, pytest.approx(0.004))
    provider.forget()
    changed = next(row for row in play(conditions="four-steps:lead") if row["condition"] != "team")
    assert (changed["score"], changed["calls"]) == (1, 1)


@pytest.mark.parametrize("kind", ["conversation", "item_reference"])
def test_what_cannot_be_followed_stops_by_name(provider, cli, kind):
    shared = provider.post("conversations", {})["id"]
    item = provider.post("responses", {"model": "m", "input": "More."})["output"][0]["id"]
    given = f'input="More.", conversation="{shared}"'
    if kind == "item_reference":
        given = f'input=[{{"type": "item_reference", "id": "{item}"}}, go]'
    write_tiny(OPENING + f"return text(create({given}))", tasks=3)
    done = cli("run", "tiny.yaml", "-c", "team", "--concurrency", 1, "--out", "run", "--no-report")
    assert f"cannot follow what the provider holds for the program: its {kind}" in " ".join(done.err.split())
    assert {row["score"] for row in teamgap.Run("run").episodes()} == {None}
