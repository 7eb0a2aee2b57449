"""A script that stands in for the model behind every program here. It is no model, and heeds no added instruction.

It decides from the one request that it is given, and takes a price or a demand from wherever in the conversation it
stands. Any call may slip: a figure is off by ten, a booking's number by one, or the wrong colleague is chosen.
"""

import re
from dataclasses import dataclass
from random import Random
from statistics import fmean

from support.standin import StandIn, use

from benchmarks.others import wording
from benchmarks.others.programs.agency import TARIFFS, TRIP

STRONG = "gpt-5.4"
SLIP_RATE = 0.02
STAYS_IN_LOOP = 0.9
"""A model that sees itself repeating tends to go on."""
MEAN_RATE, CORRELATION = 0.375, 0.4

ITEM = "|".join((*TRIP, "hostel"))
RATE_CARD = re.compile(rf"Rates for the ({ITEM}) of booking \d+: saver (\d+), flexible (\d+), premium (\d+)")
PRICE = re.compile(rf"\b({ITEM})\b[^.?$\n]*\$(\d+)")
TOTAL = re.compile(r"total[^.?$\n]*\$(\d+)")


@dataclass(frozen=True)
class Fault:
    role: str
    kind: str


def fault_rates(bookings, rng):
    """Draw each task's rate from a beta distribution, until their mean is near the distribution's."""
    size = 1 / CORRELATION - 1
    while True:
        rates = {booking: rng.betavariate(size * MEAN_RATE, size * (1 - MEAN_RATE)) for booking in bookings}
        if abs(fmean(rates.values()) - MEAN_RATE) < 0.025:
            return rates


class AgencyModel(StandIn):
    def __init__(self, fault, bookings, seed):
        super().__init__(self._respond)
        self.fault, self.rng = fault, Random(seed)
        self.rates = fault_rates(bookings, self.rng)

    def _respond(self, request):
        turn = Turn(request, self.rng)
        if self.fault and self.fault.role == turn.role:
            if self.fault.kind == "always wrong":
                turn.fault = None if request.model == STRONG else self.fault.kind
            elif self.rng.random() < (STAYS_IN_LOOP if turn.is_looping else self.rates.get(turn.booking, MEAN_RATE)):
                turn.fault = self.fault.kind
        return turn.reply()


class Turn:
    """What the model makes of one request. Each kind of fault shows at one point of an agent's work."""

    def __init__(self, request, rng):
        self.request, self.rng, self.fault = request, rng, None
        self.slips = rng.random() < SLIP_RATE
        role = re.search(r"You are the ([a-z ]+)\.", request.system)
        self.role = role[1] if role else ""
        self.tools = {tool.name: tool.parameters for tool in request.tools}
        self.text = "\n".join(item.text for item in request.items)
        own = [item for item in request.items if item.role == "assistant"]
        self.called = [call.name for item in own for call in item.tool_calls]
        # smolagents writes its calls into the history as text.
        self.called += [name for item in own for name in re.findall(r"'name': '(\w+)'", item.text)]
        self.is_looping = any(self.called.count(name) > 1 for name in self.tools)
        booking = re.search(r"booking (\d{4})", self.text)
        self.booking = int(booking[1]) if booking else 0
        tariff = re.search(r"flexible|premium", RATE_CARD.sub("", self.text))
        self.tariff = tariff[0] if tariff else None

    def reply(self):
        if self.role == "triage agent":
            return self._hand_over("business_desk" if "for work" in self.text else "leisure_desk")
        if self.role in ("critic", "auditor"):
            return self._review()
        if self.role == "planner":
            return self._brief("whole trip")
        if calls := self._calls():
            return calls
        if then := re.search(r"hand over to (\w+)", self.request.system):
            if self.fault == "early stop":
                return f"{self._framed(self._say(wording.SIGN_OFFS))} TERMINATE"
            return self._hand_over(then[1])
        text = self._framed(self._report())
        if "final_answer" in self.tools:
            return [use("final_answer", answer=text)]
        return f"{text} TERMINATE" if "TERMINATE" in self.request.system else text

    def _calls(self):
        """Use each tool and colleague once: all together, or in turn where the framework expects that."""
        useful = sorted(name for name in self.tools if name != "final_answer")
        if self.role != "supervisor":
            useful = [name for name in useful if not name.startswith("transfer_to_")]
        done = [name for name in useful if name in self.called]
        wanted = [name for name in useful if name not in done]
        if done and self.fault == "early stop":
            return []
        if len(done) == 1 and self.fault == "loop":
            wanted = done
        return [self._call(name) for name in wanted[: 1 if self.role in ("supervisor", "manager") else None]]

    def _call(self, name):
        if name.startswith("look_up_"):
            return use(name, booking=self.booking + self.slips)
        item = re.search(ITEM, name)
        brief = self._brief(item[0] if item else "ground arrangements")
        if name.startswith("transfer_to_"):
            return self._hand_over(name.removeprefix("transfer_to_"))[0]
        return use(name, **{self.tools[name]["required"][0]: brief})

    def _brief(self, item):
        ask = self.rng.choice(wording.ASKS).format(item=item, booking=self.booking + self.slips)
        if self.tariff is None or self.fault == "dropped constraint":
            return ask
        return ask + self._say(wording.DEMANDS, tariff=self.tariff)

    def _hand_over(self, colleague):
        right = f"transfer_to_{colleague}"
        others = [name for name in self.tools if name.startswith("transfer_to_") and name != right]
        return [use(self.rng.choice(others) if others and (self.slips or self.fault == "wrong route") else right)]

    def _prices(self):
        """What a colleague has said of each item, or else what its rate card says."""
        column = 0 if self.fault == "always wrong" else TARIFFS.index(self.tariff or "saver")
        cards = RATE_CARD.findall(self.request.system)[:1] + RATE_CARD.findall(self.text)
        prices = {item: int(listed[column]) for item, *listed in cards}
        return prices | {item: int(price) for item, price in PRICE.findall(self.text)}

    def _report(self):
        prices, stated, slip = self._prices(), TOTAL.findall(self.text), 10 * self.slips
        if self.role in ("writer", "mailer") and stated:
            return self._say(wording.TOTALS, total=int(stated[-1]) + slip)
        own = self.role.removesuffix(" agent")
        if own != self.role:
            prices = {own: prices[own]} if own in prices else {}
        if not prices:
            return self._say(wording.CANNOT_TELL)
        if self.fault == "dropped result":
            return self._say(wording.NO_PRICES, item=own)
        prices[self.rng.choice(list(prices))] += slip
        lines = [self._say(wording.PRICES, item=item, price=price) for item, price in prices.items()]
        if own == self.role and self.role != "ground lead":
            lines.append(self._say(wording.TOTALS, total=sum(prices.values())))
        return " ".join(lines)

    def _review(self):
        stated = TOTAL.findall(self.text)
        if not stated:
            return self._say(wording.CANNOT_TELL)
        total = sum(self._prices().values()) + 10 * self.slips
        if self.fault == "overturned answer":
            total += self.rng.choice([-40, -25, 15, 30, 45])
        if total != int(stated[-1]):
            return self._framed(f"{self._say(wording.OBJECTIONS)} {self._say(wording.TOTALS, total=total)}")
        verdict = "APPROVE" if self.role == "critic" else self._say(wording.TOTALS, total=total)
        return f"{self._say(wording.OPENINGS)}{self._say(wording.AGREEMENTS)} {verdict}"

    def _say(self, ways, **values):
        return self.rng.choice(ways).format(booking=self.booking, **values)

    def _framed(self, text):
        return self._say(wording.OPENINGS) + text + self._say(wording.CLOSINGS)
