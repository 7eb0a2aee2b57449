"""What is shown of a search for a cheaper seating: sentences, score against cost, and the seatings that were tried."""

from teamgap.core.panels import Chart, Panel, Point, Rows
from teamgap.core.wording import Figure, counted, dollars, number, whole
from teamgap.reporting.verdicts.verdict import points
from teamgap.reporting.wording import Names
from teamgap.stats.workflows.diagnosis import Amount
from teamgap.stats.workflows.seating import Downgrade, Savings, Seating, Tried, Unit, frontier

_FRONTIER = "frontier: nothing cheaper scored as much"
_PRESENT = (100.0, 0.0)


def headline(savings: Savings) -> str:
    return f"a cheaper team saves {savings.saving.mean:.0%} of the {savings.unit}"


def sentences(savings: Savings, names: Names, seats: int) -> list[str]:
    """Say what the search found. Every figure is from the instances that confirm."""
    margin = f"{100 * savings.margin:g} points"
    last, change, said = savings.last_attempt, savings.change.interval(), []
    if last and change:
        measured = f"changed the score by {points(change)} on {counted(change.n, 'fresh task')}"
        if savings.outcome == "confirmed":
            said += [
                f"The change is: {in_words(last.seating, names)}.",
                f"It {measured}, which is within the margin of {margin}.",
                f"It saves {_percent(savings.saving)}: {_cost(last.cost, savings.unit)} an episode, "
                f"against {_cost(last.present_cost, savings.unit)}.",
            ]
            if last.seating[0].after:
                said.append(f"To play it again on a run of the present team: {_fork_command(last.seating[0], seats)}")
        else:
            said.append(
                f"The last change to be tested ({in_words(last.seating, names)}) {measured}. "
                f"It was not shown to save and to stay within the margin of {margin}."
            )
    elif savings.outcome == "none":
        said.append(f"No team both cost less and kept within {margin} of the present score.")
    if savings.missing:
        said.append(f"{counted(savings.missing, 'episode')} with no score counted against the cheaper teams.")
    if savings.unit != "dollars":
        said.append(f"Cost is counted in {savings.unit}, since a price is unknown or the present team is free.")
    return said


def in_words(seating: Seating, names: Names) -> str:
    return ", ".join(_downgrade(each, names) for each in seating)


def _fork_command(relay: Downgrade, seats: int) -> str:
    """Return the command that plays a relay again. A fix cannot, since it holds for a whole game."""
    handed_over = [f"--seat {seat}={relay.model}" for seat in range(seats)]
    return " ".join([f"teamgap fork RUN --at {relay.after}", *handed_over])


def panels(savings: Savings, names: Names, team: str) -> list[Panel]:
    tried = [*savings.tried, *filter(None, [savings.last_attempt])]
    if not tried:
        return []
    rows = [
        [
            in_words(each.seating, names),
            each.stage,
            whole(each.instances),
            number(each.score),
            number(each.present_score),
            _cost(each.cost, savings.unit),
            _cost(each.present_cost, savings.unit),
            "dropped" if each.dropped else "",
        ]
        for each in tried
    ]
    columns = ["seating", "set", "instances", "score", "present score", "cost", "present cost", "what became of it"]
    note = (
        "The present team's figures are for the same instances, and cost is for one episode. Quote only the set "
        "`confirm`: a search picks what was lucky as well as what is good."
    )
    return [
        _chart(savings, names, team),
        Rows(f"Every seating that was tried for {team}", columns, rows, note, folded=True),
    ]


def _chart(savings: Savings, names: Names, team: str) -> Chart:
    """Return score against cost, with each seating once, from the last set that it reached."""
    last = savings.last_attempt
    latest = {each.seating: each for each in [*savings.tried, *filter(None, [last])] if each.present_cost}
    places = {seating: _place(each) for seating, each in latest.items()}
    plotted = [Point("the present team", *_PRESENT)]
    if last and last.seating in places:
        series = "confirmed" if savings.outcome == "confirmed" else "tested afresh, not confirmed"
        x, y = places[last.seating]
        plotted.append(
            Point(f"{series}: {in_words(last.seating, names)}", x, y, savings.change.low, savings.change.high)
        )
    plotted += [
        Point("tried in the search", *place, context=True)
        for seating, place in places.items()
        if not last or seating != last.seating
    ]
    plotted += [Point(_FRONTIER, *place, context=True) for place in frontier([_PRESENT, *places.values()])]
    return Chart(
        f"Score against cost for {team}",
        "scatter",
        f"{savings.unit}, as % of the present team's",
        "score, minus the present team's",
        plotted,
        {"margin": -savings.margin},
        "Faint points, and the frontier through them, rest on few episodes. Quote only a point with an interval.",
        outlines=(_FRONTIER,),
    )


def _place(tried: Tried) -> tuple[float, float]:
    return 100 * tried.cost / tried.present_cost, tried.score - tried.present_score


def _downgrade(downgrade: Downgrade, names: Names) -> str:
    seat = f"seat {downgrade.seat}" if str(downgrade.seat).isdecimal() else downgrade.seat
    if downgrade.model is None:
        return f"{seat} muted"
    if downgrade.after:
        return f"{names.agent(downgrade.model)} takes every seat after turn {downgrade.after}"
    return f"{names.agent(downgrade.model)} as {seat}"


def _cost(amount: float, unit: Unit) -> str:
    return dollars(amount) if unit == "dollars" else Figure(f"{amount:,.1f} {unit}", value=amount)


def _percent(share: Amount) -> str:
    return f"{share.mean:.0%} ({share.low:.0%} to {share.high:.0%})"
