"""Numbers, counts and money, as every table and message writes them."""

from typing import Protocol, Self

NONE = "\u2013"


class Estimated(Protocol):
    """A mean with its interval."""

    @property
    def mean(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


class Figure(str):
    """Text that keeps the numbers which it was written from, so that a table can be exported at full precision.

    `value` is the main number, and `parts` are the others by name, such as an interval's `low` and `high`.
    """

    parts: dict[str, float | None]

    def __new__(cls, text: str, /, **parts: float | None) -> Self:
        figure = super().__new__(cls, text)
        figure.parts = parts
        return figure


def hundredths(value: float) -> float:
    """Round a half away from 0, whichever side of it the nearest float lies on."""
    return round(value * (1 + 1e-12), 2) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


def number(value: float | None, signed: bool = False) -> str:
    """Write a number with two decimals, or a dash for None."""
    if value is None:
        return Figure(NONE, value=None)
    rounded = hundredths(value)
    return Figure(f"{rounded:+.2f}" if signed else f"{rounded:.2f}", value=value)


def p_value(p: float | None) -> str:
    if p is None:
        return number(None)
    return Figure("<0.001" if p < 0.001 else f"{p:.3f}", value=p)


def whole(count: int) -> str:
    return Figure(f"{count:,}", value=count)


def out_of(count: int, total: int) -> str:
    return Figure(f"{count} of {total}", value=count, of=total)


def span(interval: Estimated | None) -> str:
    if interval is None:
        return Figure(NONE, low=None, high=None)
    return Figure(f"{number(interval.low)} to {number(interval.high)}", low=interval.low, high=interval.high)


def with_span(interval: Estimated | None) -> Figure:
    if interval is None:
        return Figure(NONE, value=None, low=None, high=None)
    text = f"{number(interval.mean)} ({span(interval)})"
    return Figure(text, value=interval.mean, low=interval.low, high=interval.high)


def dollars(amount: float | None) -> str:
    if amount is None:
        text = "unknown"
    elif amount == 0:
        text = "$0"
    elif amount >= 0.1:
        text = f"${amount:,.2f}"
    elif amount >= 1e-3:
        text = f"${amount:.4f}"
    else:
        text = f"${amount:.6f}"
    return Figure(text, value=amount)


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun, as in `3 calls`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"
