"""Words what a command is about to do."""

from collections.abc import Iterable, Iterator, Sequence

from teamgap.cli import terminal
from teamgap.core.grades import READER
from teamgap.core.traits import Traits, traits_of
from teamgap.core.wording import counted, dollars, number
from teamgap.cost.estimate import Estimate, Share, summed_shares
from teamgap.cost.preview import Preview, Reach, SearchReach
from teamgap.reporting.verdicts.verdict import in_points
from teamgap.reporting.wording import Names
from teamgap.stats.power import POWER

_MOST_NAMED = 8
_NO_ESTIMATE = (
    "No estimate yet: only playing a program shows its calls. Pay for a pilot with "
    "`teamgap run SYSTEM.yaml -n 3 --out PILOT` and the same conditions, then add `--pilot PILOT` to this command."
)


def show_preview(preview: Preview) -> None:
    """Show the result of a dry run."""
    terminal.show(preview_lines(preview))
    if preview.estimate:
        terminal.show(_estimate_lines(preview.estimate, preview.traits))
    else:
        shares = summed_shares(share for each in preview.allotments for share in each.shares)
        unpriced = [agent for each in preview.allotments for agent in each.unpriced]
        if any(share.high for share in shares):
            terminal.show(["By model, if all calls are made:", *_share_lines(shares, unpriced, "  ")])
        if not preview.traits.can_be_rehearsed and not preview.pilot:
            terminal.show([_NO_ESTIMATE])
        terminal.show(["This was a dry run. Nothing was spent."])


def preview_lines(preview: Preview) -> Iterator[str]:
    if preview.allotments:
        yield from _allotment_lines(preview)
    elif preview.quotes:
        yield from _quote_lines(preview)
    else:
        yield from _plan_lines(preview)
    for judge in preview.judges:
        if judge == READER:
            yield "  scoring: by rule, with no model"
        elif judge == preview.default_judge:
            yield f"  judge: {judge} (the first model named; choose another with --judge)"
        else:
            yield f"  judge: {judge}"
    if preview.pilot:
        yield f"  estimated from the calls in: {preview.pilot}"
    if preview.budget is not None:
        yield f"  budget: {dollars(preview.budget)} for this run, with every resume"
    for warning in preview.warnings:
        yield f"  warning: {warning}"


def _plan_lines(preview: Preview) -> Iterator[str]:
    planned = counted(preview.planned, preview.unit)
    if preview.unit == "grading":
        stored = f", of which {preview.done:,} are stored (to score again, raise --times)" if preview.done else ""
        yield f"{preview.title}: {planned}{stored}"
        return
    done = f", of which {preview.done:,} are done" if preview.done else ""
    yield f"{preview.title}: {planned}{done}, in {preview.folder}"
    for group in preview.groups:
        size = f"{counted(group.episodes, 'episode')} on {counted(group.instances, 'task')}"
        yield f"  {group.variant}: {size}; {_first_few(group.conditions)}"
        if group.reach and group.instances > 1:
            yield f"    {_reach(group.reach)}"
    names = Names(seat for team in preview.teams for seat in team)
    if preview.traits.is_seated_by_user:
        yield f"  teams: {_first_few(map(names, preview.teams))}"
    if preview.others:
        yield f"  the tables will also count the folder's {counted(preview.others, 'other episode')}"
    if preview.most_votes:
        yield f"  then solo-vote: as many solo games as a team's game costs, at most {preview.most_votes} a task"
    elif preview.done == preview.planned:
        yield "  nothing is left to play; to play afresh, give a new --out"


def _allotment_lines(preview: Preview) -> Iterator[str]:
    yield f"{preview.title} in {preview.folder}. It stops as soon as the answer is clear."
    names = Names(seat for each in preview.allotments for seat in each.team)
    for each in preview.allotments:
        traits = traits_of(each.team)
        who = f"{each.variant}, {names(each.team)}" if traits.is_seated_by_user else each.variant
        opening = f"  {who}: at most {counted(each.most_calls, 'call')}"
        if each.first_round is None:
            yield f"{opening}. A few paid tasks come first, and the estimate follows them."
            continue
        if each.unpriced:
            cost = f"of unknown cost ({traits.price_remedy.format(agent=each.unpriced[0])})"
        elif any(each.dollars):
            cost = f"about {between(map(dollars, each.dollars))} if all are made"
        else:
            cost = "free"
        yield f"{opening}, {cost}; the first step takes {between(f'{calls:,}' for calls in each.first_round)} calls"
        if each.search:
            yield from (f"    {line}" for line in search_lines(each.search, each.most_calls))
        if each.reach:
            yield f"    {'in scoring the team, ' if each.search else ''}{_reach(each.reach)}"
    low, high = (sum(each.dollars[end] for each in preview.allotments) for end in (0, 1))
    if len(preview.allotments) > 1 and high and not any(each.unpriced for each in preview.allotments):
        yield f"  in all: {dollars(low)} to {dollars(high)} if all calls are made"


def _quote_lines(preview: Preview) -> Iterator[str]:
    yield f"{preview.title} in {preview.folder}. It stops as soon as the answer is clear."
    for each in preview.quotes:
        yield f"  episode {each.episode} ({each.variant}, score {number(each.score)}):"
        for end, case in enumerate(("typically", "at the limit, all from the start")):
            cost = dollars(each.dollars[end]) if each.dollars else "of unknown cost"
            yield f"    {case}: {each.continuations[end]:,} continuations, {counted(each.calls[end], 'call')}, {cost}"
    priced = [each.dollars for each in preview.quotes if each.dollars]
    if len(priced) == len(preview.quotes) > 1:
        typical, most = map(sum, zip(*priced, strict=True))
        yield f"  in all: typically {dollars(typical)}, and {dollars(most)} at the limit"
    yield "  These go by what the episodes themselves took. Continuations that are stored cost nothing again."


def _estimate_lines(estimate: Estimate, traits: Traits) -> Iterator[str]:
    low, high = estimate.low, estimate.high
    cost = f"{dollars(low.dollars)} to {dollars(high.dollars)}"
    if estimate.expected:
        cost += f", most likely {dollars(estimate.expected.dollars)}"
    if estimate.unpriced:
        known = f"; the rest costs {cost}" if high.dollars else ""
        remedy = traits.price_remedy.format(agent="give one")
        cost = f"unknown for {', '.join(estimate.unpriced)} ({remedy}){known}"
    yield f"Estimate for {counted(estimate.episodes, 'episode')}, judge included:"
    yield f"  model calls: {low.calls:,.0f} to {high.calls:,.0f}"
    yield f"  tokens: {low.tokens:,.0f} to {high.tokens:,.0f}"
    yield f"  cost: {cost}"
    if high.dollars:
        yield from _share_lines(estimate.shares, estimate.unpriced, "    ")


def _share_lines(shares: Sequence[Share], unpriced: Sequence[str], indent: str) -> Iterator[str]:
    for share in shares:
        cost = "unknown" if share.agent in unpriced else between(map(dollars, (share.low, share.high)))
        yield f"{indent}{cost} for {share.agent} as {share.role}"


def _reach(reach: Reach) -> str:
    """Say what size of loss a plan can show."""
    tasks = between(f"{count:,}" for count in reach.instances)
    basis = f"(with a chance of {POWER:.0%}; see `teamgap power`)"
    least, most = reach.loss
    if least is None:
        return f"too few tasks ({tasks}) to show a loss {basis}"
    played = f"{tasks} tasks"
    if reach.passes > 1:
        played += f", played up to {reach.passes} times,"
    if most is None:
        return f"{played} can show a loss of {in_points(least)} points at best, and none if games run long {basis}"
    losses = between(str(in_points(end)) for end in sorted((least, most)))
    return f"{played} can show a loss of {losses} points {basis}"


def search_lines(search: SearchReach, most_calls: int, power: float = POWER) -> Iterator[str]:
    """Say what it takes to name a program's agent, and what a limit can name."""
    yield (
        f"scoring the team takes up to {search.ladder_calls:,} calls; a first search for the agent, with "
        f"{counted(search.tasks, 'task')} played {search.plays} times, about {_rounded(search.search_calls)}; "
        f"trying fixes and confirming one, about {_rounded(search.fix_calls)}"
    )
    limit = f"a limit of {most_calls:,} calls"
    if search.calls <= most_calls:
        yield f"{limit} covers that"
    elif search.calls - search.fix_calls <= most_calls:
        yield f"{limit} covers the search, and not the fix; raise --max-calls"
    else:
        yield f"{limit} does not cover the search; raise --max-calls"
    if search.loss is None:
        yield f"with these tasks and calls, the chance of naming an agent is under {power:.0%}, whatever it loses"
    else:
        least = in_points(search.loss)
        yield f"an agent that loses about {least} points or more can be named, with a chance of {power:.0%}"


def _rounded(calls: int) -> str:
    return f"{round(calls, -1):,}"


def between(ends: Iterable[str]) -> str:
    """Write a range, or one value if its ends read the same."""
    return " to ".join(dict.fromkeys(ends))


def _first_few(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - _MOST_NAMED} more" if len(unique) > _MOST_NAMED else ""
    return ", ".join(unique[:_MOST_NAMED]) + more
