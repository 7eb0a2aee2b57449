"""Chooses the tables and figures that a run's experiments call for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from teamgap.core.grades import READER
from teamgap.core.panels import Plate, Rows, Value
from teamgap.core.paper import Measure, ModelChart, ModelTable, Paper, Published
from teamgap.core.results import Result
from teamgap.reporting.own_panels import undrawn
from teamgap.reporting.paper.by_model import model_chart, model_scatter, model_table, published_rows
from teamgap.reporting.paper.capability import capability_panels
from teamgap.reporting.paper.exhibit import Exhibit, Variant, published_name, sentences, slug
from teamgap.reporting.paper.pairs import pairs_plate, pairs_table
from teamgap.reporting.paper.relay import hand_over_plate, hand_over_table
from teamgap.reporting.paper.sweeps import sweep_plate
from teamgap.reporting.summary import Section, Summary
from teamgap.reporting.tables.audit import judges_agreement
from teamgap.stats.cells import Cells, by_variant
from teamgap.stats.report.sweeps import sweeps
from teamgap.stats.report.whatif import across_instances

PAPER_TITLE = "Main results"
AGREEMENT = "agreement"
_MOST_RUNGS_IN_A_FIGURE = 5


def exhibits(
    summary: Summary,
    with_published: bool = False,
    capabilities: Mapping[str, float] | None = None,
    by_model: bool = True,
) -> list[Exhibit]:
    """Return each paper's tables and figures. No two tables have one name, and no two figures."""
    found: list[Exhibit] = []
    leading: list[Variant] = []
    sources = []
    for paper, games in _papers(summary):
        published = paper.published if with_published else None
        variants = [variant for game in games for variant in _leading_variants(summary, game)]
        if by_model:
            found += _declared(summary, paper, games[0], variants, published)
        for game in games:
            found += _experiments(summary, game, paper.headline, published)
        leading += variants
        sources += [published] if published else []
    if capabilities:
        results = [result for variant in leading for cell in variant.cells.whole for result in cell.results]
        theirs = sentences(*(f"{each.correlation} {each.note}" for each in sources if each.correlation))
        found += [Exhibit("capability", e) for e in capability_panels(results, summary.names, capabilities, theirs)]
    found.append(Exhibit(AGREEMENT, _agreement(summary, sources)))
    return list(_finished(found, summary))


def paper_sections(summary: Summary) -> list[Section]:
    """Return the same for the report, with the published figures folded away."""
    # A verdict has its own tables of the models, whose intervals allow for its stopping.
    is_diagnosed = all(map(summary.stands_as_diagnosed, by_variant(summary.results)))
    panels = [each.panel for each in exhibits(summary, by_model=not is_diagnosed)]
    if not panels:
        return []
    theirs = [_published_table(paper.name, paper.published) for paper, _ in _papers(summary) if paper.published]
    return [Section(PAPER_TITLE, [*panels, *theirs], "What `teamgap export --what paper` writes.")]


def _papers(summary: Summary) -> list[tuple[Paper, list[str]]]:
    """Return each paper with the games that share it."""
    papers: dict[str, Paper] = {}
    games = defaultdict(list)
    for game in dict.fromkeys(result.plan.env for result in summary.results):
        env = summary.environments[game]
        paper = env.paper if env and env.paper else _paper_of_a_ladder(summary, game)
        key = paper.name if papers.get(paper.name, paper) == paper else f"{paper.name} {game}"
        papers[key] = paper
        games[key].append(game)
    return [(paper, games[key]) for key, paper in papers.items()]


def _paper_of_a_ladder(summary: Summary, game: str) -> Paper:
    """Stand in for a game that declares none. With one model, the report's Scores say as much."""
    if all(len(variant.models) < 2 for variant in _variants(summary, game)):
        return Paper(game, ())
    shape = summary.shape(game)
    rungs = [Measure(name, condition=name) for name in shape.bases]
    together = Measure("", condition=shape.gap.below)
    table = ModelTable("scores", "Each model's score by condition", rungs, together)
    return Paper(
        game, (table, ModelChart("scores", "Scores by model", "score", rungs[:_MOST_RUNGS_IN_A_FIGURE], together))
    )


def _results(summary: Summary, game: str) -> list[Result]:
    own = by_variant(result for result in summary.results if result.plan.env == game)
    return [result for variant, each in own.items() for result in summary.without_confirmations(variant, each)]


def _scripted_conditions(summary: Summary, game: str) -> list[str]:
    env = summary.environments[game]
    return [name for name, condition in env.conditions.items() if condition.agent] if env else []


def _variants(summary: Summary, game: str) -> list[Variant]:
    scripted, found = _scripted_conditions(summary, game), []
    for name, results in by_variant(_results(summary, game)).items():
        cells = Cells(results)
        alike = [cell.team[0] for cell in cells.whole if len(set(cell.team)) == 1 and cell.label not in scripted]
        found.append(Variant(name, cells, list(dict.fromkeys(alike))))
    return found


def _leading_variants(summary: Summary, game: str) -> list[Variant]:
    """Return the variant with the most cells, and those that are no step of a sweep."""
    variants, env = _variants(summary, game), summary.environments[game]
    main = max(variants, key=lambda each: (len(each.cells.whole), each.name == game), default=None)
    steps = [cells for sweep in sweeps(_results(summary, game), env) for _, cells in sweep.steps] if env else []
    swept = {cells.all[0].results[0].plan.variant for cells in steps}
    return [each for each in variants if each is main or each.name not in swept]


def _declared(
    summary: Summary, paper: Paper, game: str, variants: Sequence[Variant], published: Published | None
) -> Iterator[Exhibit]:
    if not variants:
        return
    names = summary.names.in_environment(game)
    try:
        for each in paper.exhibits:
            name = f"{paper.name} {each.name}"
            if isinstance(each, ModelTable):
                yield Exhibit(name, model_table(each, variants, names, published))
            elif isinstance(each, ModelChart):
                yield Exhibit(name, model_chart(each, variants, names))
            else:
                yield Exhibit(name, model_scatter(each, variants, names, published))
    except Exception as error:
        # A plugin's declaration can hold anything.
        yield Exhibit(game, undrawn(f"The paper of {game}", error))


def _experiments(summary: Summary, game: str, headline: Measure, published: Published | None) -> Iterator[Exhibit]:
    names, env, variants = summary.names.in_environment(game), summary.environments[game], _variants(summary, game)
    for variant in variants:
        yield Exhibit(f"{game} pairs", pairs_table(variant, headline, names, published))
        yield Exhibit(f"{game} pairs", pairs_plate(variant, headline, names))
        general = across_instances(variant.cells)
        for panel in (hand_over_table(general, names), hand_over_plate(general, names)):
            yield Exhibit(f"{game} relay", replace(panel, note=sentences(f"In {variant.name}.", panel.note)))
    if env is None:
        return
    for sweep in sweeps(_results(summary, game), env):
        plate = sweep_plate(sweep, game, headline, _scripted_conditions(summary, game), names)
        yield Exhibit(f"{game} sweep {sweep.setting}", plate)


def _agreement(summary: Summary, sources: Sequence[Published]) -> Rows:
    gradings = {(judge, pass_): given for (judge, pass_), given in summary.studied_gradings.items() if judge != READER}
    table = replace(judges_agreement(gradings), title="The judges' agreement")
    if not table.rows:
        return table
    for each in sources:
        theirs: list[Sequence[Value]] = [
            [published_name(who), games, "", *rest] for who, games, *rest in each.agreement
        ]
        if theirs:
            table = replace(table, rows=[*table.rows, *theirs], note=sentences(table.note, each.note))
    return table


def _published_table(name: str, published: Published) -> Rows:
    columns = ["model", *(measure.heading for measure in published.measures)]
    title = f"Published results: {published.game or name}"
    return Rows(title, columns, published_rows(published, published.measures), published.note, folded=True)


def _finished(found: Sequence[Exhibit], summary: Summary) -> Iterator[Exhibit]:
    """Drop what is empty, give each model its one look, and number the names that come twice."""
    taken: Counter[tuple[str, type]] = Counter()
    for each in found:
        panel, name = each.panel, slug(each.name)
        if not (panel.rows if isinstance(panel, Rows) else panel.charts):
            continue
        if isinstance(panel, Plate):
            panel = replace(panel, models=summary.models)
        taken[name, type(panel)] += 1
        count = taken[name, type(panel)]
        yield Exhibit(name if count == 1 else f"{name}--{count}", panel)
