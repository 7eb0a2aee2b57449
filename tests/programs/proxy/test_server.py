"""What passes the proxy, and what never reaches the store."""

from pathlib import Path

from support.clock import until
from support.standin import Raw, Say
from support.tiny import write_tiny

from teamgap.store.reader import Store

HEADER, QUERY, OWN = "header-key-0123456789", "query-key-0123456789", "dotenv-key-0123456789"


def test_no_key_is_stored_or_shown(play, upstream, cli):
    body = f"""
keys = " ".join([os.environ["OPENAI_API_KEY"], "{HEADER}", "{QUERY}", "{OWN}"])
call = {{"id": "c", "type": "function", "function": {{"name": "env", "arguments": json.dumps({{"of": keys}})}}}}
messages = [{{"role": "system", "content": "Use " + keys}}, {{"role": "assistant", "tool_calls": [call]}}]
messages.append({{"role": "tool", "tool_call_id": "c", "content": "ok " + keys}})
headers = {{"x-goog-api-key": "{HEADER}"}}
post("/chat/completions?api-key={QUERY}", {{"model": "m", "messages": messages}}, headers=headers)
ask("echo", stream=True)
print(keys)
return keys if task == "t0" else ask("fail")
"""
    write_tiny(body, tasks=2)
    Path("program").mkdir()
    for name in ("app.py", "tasks.jsonl", "tiny.yaml"):
        Path(name).rename(Path("program", name))
    Path("program/.env").write_text(f"SEARCH_API_KEY={OWN}\n")
    upstream.respond = lambda request: Raw(400, f"bad {HEADER}") if request.items[-1].text == "fail" else upstream.key
    rows = play("program/tiny.yaml", report=True)
    assert [row["score"] for row in rows] == [0, 0] and OWN in str(upstream.calls[0].body)
    shown = [cli("export", "run").out, Path("run/report.html").read_text()]
    with Store(Path("run")) as store:
        for row in rows:
            shown += [store.events(row["id"]), store.exchanges(row["id"]), store.result(row["id"]), store.metadata]
    assert "[hidden]" in str(shown)
    for piece in (HEADER, QUERY, OWN, "made-up", "0123456789"):
        assert piece not in str(shown)


def test_embeddings_pass_through_also_on_import(play, upstream):
    embed = "json.loads(post('/embeddings', {'model': 'e', 'input': 'a'}))['data'][0]"
    write_tiny(f"return {embed} and ask(task)")
    Path("app.py").write_text(f"{Path('app.py').read_text()}\n{embed}\n")
    assert play()[0]["score"] == 1
    assert [call.format for call in upstream.calls] == ["embeddings", "embeddings", "chat"]


def test_no_streamed_chunk_is_held_back(play, upstream):
    body = """
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": task}], "stream": True}).encode()
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
sent = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
for line in urllib.request.urlopen(sent):
    if b'"delta"' in line:
        with open("chunks.log", "a") as log:
            log.write("x")
return "ok"
"""
    write_tiny(body)
    log, sent, read = Path("chunks.log"), [], []
    log.touch()

    async def wait_for_the_program():
        sent.append(len(sent) + 1)
        if len(sent) <= 3:
            await until(lambda: log.stat().st_size == len(sent))
            read.append(len(sent))

    upstream.respond = lambda request: Say("a reply that comes in several pieces", between_chunks=wait_for_the_program)
    assert (play()[0]["score"], read) == (1, [1, 2, 3])
