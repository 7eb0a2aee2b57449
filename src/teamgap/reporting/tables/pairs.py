"""The tables of mixed pairs and of groups of models."""

from collections.abc import Mapping, Sequence

from teamgap.core.panels import Rows
from teamgap.reporting.wording import CONTRAST_COLUMNS, Names, difference_values, statuses
from teamgap.stats.cells import Cells
from teamgap.stats.report.pairs import group_gaps, ordering_effects, pair_score, paired_models, pairs_against_members
from teamgap.stats.shape import Shape

_MOST_ROWS_UNFOLDED = 12


def pair_matrix(cells: Cells, names: Names) -> Rows:
    models = paired_models(cells)
    rows = [[names.agent(first), *(pair_score(cells, first, second) for second in models)] for first in models]
    note = "Mean score in the condition team. The row speaks first. Scores has each cell's interval and status counts."
    return Rows("Pairs", ["first \\ second", *map(names.agent, models)], rows, note, shade=True)


def ordering_table(cells: Cells, names: Names) -> Rows:
    rows = [
        [names.agent(a), names.agent(b), *difference_values(effect)]
        for (a, b), effect in ordering_effects(cells).items()
    ]
    note = "A first minus B first, paired by instance. The intervals hold together."
    return Rows("Who speaks first", ["A", "B", *CONTRAST_COLUMNS], rows, note)


def members_table(cells: Cells, shape: Shape, names: Names) -> Rows:
    rows = []
    for each in pairs_against_members(cells, shape):
        how = "alone" if each.alone else "with itself"
        rows.append([names(each.pair), f"{names.agent(each.member)} {how}", *difference_values(each.difference)])
    note = "The pair's score minus the member's own, paired by instance. The intervals hold together."
    columns = ["pair", "against", *CONTRAST_COLUMNS]
    return Rows("Each pair against its members", columns, rows, note, folded=len(rows) > _MOST_ROWS_UNFOLDED)


def groups_table(cells: Cells, shape: Shape, names: Names, groups: Mapping[str, Sequence[str]]) -> Rows:
    rows = [
        [each.group, ", ".join(map(names.agent, each.members)), *difference_values(each.gap), statuses(each.together)]
        for each in group_gaps(cells, shape, groups)
    ]
    note = "The intervals cover other instances, not other models. They hold together."
    return Rows("The gap by group", ["group", "members", *CONTRAST_COLUMNS, "team episodes"], rows, note)
