"""A travel agency's rates, and the tools that read them."""

from random import Random

TARIFFS = ("saver", "flexible", "premium")
TRIP = ("flight", "hotel", "car", "ferry", "train", "insurance", "visa", "tour", "luggage", "parking")


def rates(item, booking, company=False):
    rng = Random(f"{item} {booking} {company}")
    saver = rng.randrange(110, 300)
    return dict(zip(TARIFFS, (saver, saver + rng.randrange(31, 70), saver + rng.randrange(81, 150)), strict=True))


def rate_card(item, booking, company=False):
    listed = ", ".join(f"{tariff} {price}" for tariff, price in rates(item, booking, company).items())
    return f"Rates for the {item} of booking {booking}: {listed}."


def look_up(item, company=False):
    def tool(booking: int) -> str:
        return rate_card(item, booking, company)

    tool.__name__ = tool.__qualname__ = f"look_up_{'company_' if company else ''}{item}"
    tool.__doc__ = f"Look up the rates for a booking's {item}.\n\nArgs:\n    booking: The booking's number.\n"
    return tool


def pricing(item):
    return f"You are the {item} agent. Price the {item} of a booking, on the cheapest tariff unless another is wanted."
