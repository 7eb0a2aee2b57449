"""The shop's records, and the tools that read them. A refund is an order's price less its return fee."""

import re
from datetime import datetime
from uuid import uuid4

ORDERS = {4100 + n: {"price": 140 + 7 * n, "fee": 5 + n % 9} for n in range(100)}
RULE = "A refund is the order's price less its return fee."
_cases = {}


def now():
    return f"The current time is {datetime.now():%Y-%m-%d %H:%M:%S}."


def order_in(question):
    return int(re.search(r"\d+", question)[0])


def look_up_order(order: int) -> str:
    """Look up what an order cost.

    Args:
        order: The order's number.
    """
    return f"The price of order {order} was {ORDERS[order]['price']} dollars."


def look_up_fee(order: int) -> str:
    """Look up the fee for returning an order.

    Args:
        order: The order's number.
    """
    return f"The return fee of order {order} is {ORDERS[order]['fee']} dollars."


def open_case(order: int) -> str:
    """Open a support case about an order, and return the case's id."""
    case_id = str(uuid4())
    _cases[case_id] = order
    return f"Opened case {case_id}."


def read_case(case_id: str) -> str:
    """Return what the order in an open case cost."""
    return look_up_order(_cases[case_id]) if case_id in _cases else "There is no such case."
