import json

import pytest
from multidict import CIMultiDict
from yarl import URL

from teamgap.programs.tools.exchanges import ToolExchange, ToolRequest, ToolResponse
from teamgap.programs.tools.logins import storable_headers, without_logins
from teamgap.programs.tools.nearest import echoing, nearest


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
        'name="password"\r\n\r\n%s\r\n--',
    ],
)
@pytest.mark.parametrize("secret", ["abc", "Zq81kD0sPw7Lm3Xv5Tb2Ny"])
def test_a_secret_is_known_by_its_name(form, secret):
    assert secret not in without_logins(form % secret)


def test_data_that_only_sounds_secret_is_kept():
    text = '{"key": "PROJ-1234", "next_page_token": "a1b2c3d4e5", "code": "B101", "sort_key": "created_at"}'
    assert without_logins(text) == text
    headers = {"content-type": "text/plain", "x-total-count": "3"}
    assert storable_headers(headers | {"Set-Cookie": "a=b", "X-Auth": "c", "X-S": "Zq81kD0sPw7Lm3Xv5"}) == headers
