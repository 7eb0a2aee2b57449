import json
import re

import pytest
from multidict import CIMultiDict
from yarl import URL

from teamgap.programs.tools.exchanges import ToolExchange, ToolRequest, ToolResponse
from teamgap.programs.tools.logins import note_tokens, storable_headers, without_logins
from teamgap.programs.tools.nearest import echoing, nearest, stale_field
from teamgap.secrets import digests


def post(path, **body):
    return ToolRequest.of("POST", URL(f"https://shop.test{path}"), {}, json.dumps(body).encode())


def recorded(request, status=200, **body):
    return ToolExchange("task", request, ToolResponse(status, CIMultiDict(), json.dumps(body).encode()), 0)


def test_the_tasks_own_recording_goes_before_a_closer_one_of_another():
    own, other = recorded(post("/book", day="Mon", seats=1)), recorded(post("/book", day="Fri", seats=2))
    assert nearest(other.request, [own], [other]) is own
    assert nearest(other.request, [], [own, other]) is other


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (recorded(post("/book", day="Mon"), 409), post("/book", day="Fri")),
        (recorded(post("/book", day="Mon")), post("/book", room="Fri")),
        (recorded(post("/login", user="ann")), post("/login", user="bob")),
    ],
)
def test_another_tasks_refusal_login_or_other_form_does_not_stand_in(theirs, ours):
    assert nearest(ours, [], [theirs]) is None


def test_a_route_leaves_out_ids_and_keeps_the_operation():
    assert post("/v1/orders/17/cancel").route == post("/v1/orders/A99/cancel").route
    unlike = [post("/v1/orders/17/cancel"), post("/v2/orders/17/cancel"), post("/v1/orders/17/ship")]
    unlike += [post("/mcp", method="tools/call", params={"name": name}) for name in ("book", "pay")]
    unlike += [post("/graphql", query=f"mutation {{ {name}(id: 1) }}") for name in ("book", "pay")]
    assert len({each.route for each in unlike}) == len(unlike)


def test_a_response_repeats_the_new_requests_values_and_no_others():
    first = post("/orders/417/move", day="Monday", seats=2)
    exchange = recorded(first, order_id=417, seats=2, fee=2, note="Order 417 is on Monday, in hall 4170.")
    assert json.loads(echoing(exchange, post("/orders/555/move", day="Friday", seats=3)).body) == {
        "order_id": 555,
        "seats": 3,
        "fee": 2,
        "note": "Order 555 is on Friday, in hall 4170.",
    }


@pytest.mark.parametrize(
    ("read", "matches"),
    [("/search", True), ("POST /search", True), ("shop.test/s.*", True), ("search", False), ("PUT /search", False)],
)
def test_reads_must_match_whole(read, matches):
    assert post("/search?q=1").is_a_read([read]) == matches
    assert not post("/book?from=/search").is_a_read([read])


@pytest.mark.parametrize(
    "form",
    [
        '{"refresh_token": "%s"}',
        '{"auth": {"password": "%s"}}',
        "grant_type=password&client_secret=%s",
        "https://shop.test/a?key=%s&day=1",
        "<s:Password>%s</s:Password>",
        json.dumps({"content": [{"text": json.dumps({"access_token": "%s"})}]}),
        json.dumps({"text": json.dumps({"body": json.dumps({"password": "%s"})})}),
        'mutation { login(user: "ann", password: "%s") { id } }',
        json.dumps({"query": 'mutation { login(password: "%s") { id } }'}),
        "user[name]=ann&user[password]=%s",
        "user%%5Bpassword%%5D=%s",
        "variables=%%7B%%22password%%22%%3A%%22%s%%22%%7D",
        '<a>5" nail</a><login user="ann" password="%s"/>',
        "<login password='%s'/>",
        '{"password":["x", "%s"]}',
        'name="password"\r\n\r\n%s\r\n--',
    ],
)
@pytest.mark.parametrize("secret", ["abc", "Zq81kD0sPw7Lm3Xv5Tb2Ny"])
def test_a_secret_is_known_by_its_name(form, secret):
    stored = without_logins(form % secret)
    request = ToolRequest.of("POST", URL("https://shop.test"), {}, (form % secret).encode())
    assert secret not in stored + re.sub(r"\[hidden-\w+", "", request.body)
    if form.startswith("{"):
        assert json.loads(stored).keys() == json.loads(request.body).keys()


def test_data_that_only_sounds_secret_is_kept():
    text = '{"key": "PROJ-1234", "next_page_token": "a1b2c3d4e5", "code": "B101", "sort_key": "created_at"}'
    text += '{"ask": "Your password: ", "url": "/a?token=", "n": [1], "b": "c"}'
    assert without_logins(text) == text
    headers = {"content-type": "text/plain", "x-total-count": "3"}
    assert storable_headers(headers | {"Set-Cookie": "a=b", "X-Auth": "c", "X-S": "Zq81kD0sPw7Lm3Xv5"}) == headers


def get(query):
    return ToolRequest.of("GET", URL(f"https://shop.test/a?{query}"), {}, b"")


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("key", "PROJ-1", "PROJ-2"),
        ("key", "PROJ-1001", "PROJ-1002"),
        ("pin", 560001, 110001),
        ("token", "ETH", "BTC"),
        ("token", "0x6B175474E89094C44Da98b954", "0xA0b86991c6218b36c1d19D4a2"),
    ],
)
def test_requests_that_differ_in_a_hidden_value_are_not_the_same(name, one, other):
    assert get(f"{name}={one}") == get(f"{name}={one}") != get(f"{name}={other}")
    assert str(one) not in get(f"{name}={one}").url
    if name != "key":
        assert post("/a", **{name: one}) == post("/a", **{name: one}) != post("/a", **{name: other})


def test_a_credential_in_a_query_does_not_make_another_request():
    one, other = "Zq81kD0sPw7Lm3Xv5Tb2Ny", "Hr5tok9f8Xq27LmB4v6Zs1"
    assert get(f"access_token={one}") == get(f"access_token={other}")
    for token in (one, other):
        note_tokens("/login", json.dumps({"token": token}))
    assert get(f"token={one}") == get(f"token={other}") == get(f"token={without_logins(one)}")


def test_a_digest_outlasts_the_process_and_needs_the_users_own_salt(monkeypatch, tmp_path):
    def in_a_process_of(user):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / user))
        digests._salt.cache_clear()
        return get("pin=1234")

    assert in_a_process_of("ann") == in_a_process_of("ann") != in_a_process_of("bob")


@pytest.mark.parametrize(
    ("name", "old", "new", "said", "is_stale"),
    [
        ("date", "2026-01-02", "2026-01-05", "2026-01-02T09:00", True),
        ("date", "2026-01-02", "2026-02-01", "2026-01-02T09:00", True),
        ("date", "2026-01-02", "2026-01-05", "January 2", True),
        ("date", "2026-01-02", "2026-01-05", "See you on Friday", True),
        ("hour", 9, 15, "Booked Friday at 9", True),
        ("hour", 9, 15, "09:00", True),
        ("hour", 15, 9, "at 3 pm", True),
        ("day", "friday", "monday", "Booked FRI", True),
        ("amount", 1200, 90, "Paid $1,200.00", True),
        ("pin", 560001, 110001, "It goes to 560001", True),
        ("items", ["tea", "jam"], ["tea"], "tea and jam", True),
        ("query", 'mutation { book(day: "Monday") }', 'mutation { book(day: "Friday") }', "Monday", True),
        ("date", "2026-01-02", "2026-01-05", "Booked for 2026-01-02.", False),
        ("hour", 9, 15, "Booking B190, in room 19", False),
        ("text", "Sorry for the long wait", "We regret that you waited", "Sent to the customer", False),
    ],
)
def test_a_response_that_may_keep_an_old_value_is_found_out(name, old, new, said, is_stale):
    exchange = recorded(post("/book", **{name: old}), said=said)
    assert stale_field(exchange, post("/book", **{name: new})) == (name if is_stale else None)


def test_a_value_that_is_echoed_or_unchanged_is_not_stale():
    exchange = recorded(post("/book", hour=2, seats=2), hour=2, seats=2)
    assert stale_field(exchange, post("/book", hour=3, seats=2)) is None
