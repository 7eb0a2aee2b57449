"""Puts a run's results into sections of tables and charts, for the terminal and the report alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from teamgap.core.behaviours import Observed, analysis_of, judge_of
from teamgap.core.environment import AnyEnvironment
from teamgap.core.panels import Chart, Graph, Panel, Plate, Rows
from teamgap.core.results import Result
from teamgap.core.stored_programs.rungs import RUNGS
from teamgap.core.traits import instance_word, traits_of
from teamgap.reporting.own_panels import own_panels
from teamgap.reporting.paper.relay import hand_over_table
from teamgap.reporting.tables import evidence, findings, ladder, pairs, relay, seats, steps
from teamgap.reporting.tables.audit import audit_tables
from teamgap.reporting.tables.behaviours import Analysed, behaviour_tables
from teamgap.reporting.tables.reliability import reliability_tables
from teamgap.reporting.tables.vote import vote_table
from teamgap.reporting.tables.whatif import what_if_table
from teamgap.reporting.verdicts import blame_panels
from teamgap.reporting.verdicts.improve import improvement_panels
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Cells, Team, by_variant
from teamgap.stats.report.audit import Gradings
from teamgap.stats.report.ladder import without_confirmations
from teamgap.stats.report.whatif import across_instances
from teamgap.stats.shape import Shape
from teamgap.stats.vote import Vote
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.stats.workflows.improvement import Improvement

BLAME_TITLE = "Where episodes were lost"


@dataclass(frozen=True)
class Section:
    """Tables and charts under one title."""

    title: str
    panels: Sequence[Panel]
    about: str = ""
    headline: Sequence[Rows] = ()
    """The panels that a terminal shows too."""
    more: Sequence[Panel] = ()
    """The panels that open on a click."""
    by_team: Mapping[Team, Sequence[Panel]] = field(default_factory=dict)
    """The panels that a page shows under each diagnosed team's verdict, and not here."""

    @property
    def all_panels(self) -> list[Panel]:
        return [*(panel for own in self.by_team.values() for panel in own), *self.panels, *self.more]


@dataclass(frozen=True)
class Summary:
    """All that is shown of one run."""

    results: Sequence[Result]
    environments: Mapping[str, AnyEnvironment | None]
    names: Names
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    gradings: Gradings = field(default_factory=dict)
    labels: Mapping[str, float] = field(default_factory=dict)
    """The user's own scores, by episode."""
    analyses: Mapping[str, Mapping[str, Observed]] = field(default_factory=dict)
    """What each analysis saw, by its grader and then by episode."""
    diagnoses: Sequence[Diagnosis] = ()
    later: frozenset[str] = frozenset()
    """The ids of the episodes that joined the run after its diagnoses."""
    sized_by_diagnosis: bool = False
    notices: Sequence[str] = ()
    """What the run has seen of its agents."""
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    """The ladders that the run stores."""
    votes: Sequence[Vote] = ()
    tallies: Sequence[Result] = ()
    """The score of `solo-vote` on each instance."""
    extra_votes: Sequence[Result] = ()
    """The games that were played only as votes. They are not among `results`, so that no mean holds them."""
    blames: Sequence[Blame] = ()
    improvements: Sequence[Improvement] = ()
    searched: Sequence[Result] = ()
    """The episodes of `improve`. They are not among `results` either."""

    @property
    def played(self) -> list[Result]:
        """Every stored episode, for counts and costs."""
        return [*self.results, *self.extra_votes, *self.searched]

    @property
    def studied_gradings(self) -> Gradings:
        """The gradings of `results` alone. The audit also has the scripted games that test the judges."""
        studied = {result.plan.id for result in self.results}
        return {key: {each: given[each] for each in given if each in studied} for key, given in self.gradings.items()}

    @property
    def models(self) -> list[str]:
        """The agents as they are named, in the order that gives each its colour."""
        return [self.names.agent(label) for label in self.names.short]

    @property
    def only_diagnosed(self) -> bool:
        """Nothing was added to the run after its diagnoses."""
        return bool(self.diagnoses) and not self.later

    def stands_as_diagnosed(self, variant: str) -> bool:
        """Whether a variant was diagnosed, and has gained nothing but forks since."""
        return bool(self.diagnoses_of(variant)) and not any(
            each.plan.id in self.later and not each.plan.parent and each.plan.variant == variant
            for each in self.results
        )

    def shape(self, env_name: str) -> Shape:
        """Return an environment's ladder, from the run where its code is not at hand."""
        env = self.environments[env_name]
        if env is None and env_name in self.shapes:
            return self.shapes[env_name]
        return Shape.of(env)

    def unit(self, env_name: str) -> str:
        """Return the word for one problem of an environment."""
        first = next(each for each in self.played if each.plan.env == env_name)
        return instance_word(first.plan.team)

    def of_programs(self, variant: str) -> list[Result]:
        """Return a variant's episodes, if a user's program played them."""
        return [each for each in played_by_programs(self.results) if each.plan.variant == variant]

    def sections(self, full: bool = True) -> list[Section]:
        """Return the variants' sections and the audit. Without `full`, only what a terminal shows."""
        sections = []
        for variant, results in by_variant(self.results).items():
            sections += self._variant_sections(variant, results, full)
        if full:
            sections += self._improvement_sections() + self._blame_sections()
            sections += self.analysis_sections()
        return sections + self.audit()

    def analysis_sections(self) -> list[Section]:
        """Return a section for each variant, analysis and judge."""
        sections = []
        judges = Names(map(judge_of, self.analyses))
        for variant, results in by_variant(self.results).items():
            env = self.environments[results[0].plan.env]
            for grader, observed in self.analyses.items():
                games = [Analysed(each, observed[each.plan.id]) for each in results if each.plan.id in observed]
                if not games:
                    continue
                name = analysis_of(grader)
                analysis = env.analyses.get(name) if env else None
                meanings, about = (analysis.behaviours, analysis.about) if analysis else ({}, "")
                tables = _tables_among(without_empty(behaviour_tables(games, meanings, self.names)))
                title = f"{variant}: {name}, according to {judges.short[judge_of(grader)]}"
                sections.append(Section(title, tables, about, [each for each in tables if not each.folded]))
        return sections

    def audit(self) -> list[Section]:
        """Return the grader audit's section, if there is an audit."""
        made = [*audit_tables(self.gradings, self.names), *reliability_tables(self.gradings, self.labels)]
        tables = _tables_among(without_empty(made))
        if not tables:
            return []
        about = "The grades, set against your labels." if self.labels else "The same games, graded more than once."
        return [Section("Grader audit", tables, about, tables)]

    def without_confirmations(self, variant: str, results: Sequence[Result]) -> list[Result]:
        """Leave out a variant's confirmations of fixes, unless whole episodes were added to it afterwards."""
        if not self.stands_as_diagnosed(variant):
            return list(results)
        forks = [each for each in results if each.plan.id in self.later]
        return without_confirmations(self._before_the_verdict(results), self.diagnoses_of(variant)) + forks

    def _before_the_verdict(self, results: Iterable[Result]) -> list[Result]:
        return [each for each in results if each.plan.id not in self.later]

    def diagnoses_of(self, variant: str) -> list[Diagnosis]:
        return [each for each in self.diagnoses if each.variant == variant]

    def _blame_sections(self) -> list[Section]:
        if not self.blames:
            return []
        about = "Each was played on many times from chosen points. Those continuations are in no other table."
        return [Section(BLAME_TITLE, without_empty(blame_panels.run_panels(self.blames)), about)]

    def _improvement_sections(self) -> list[Section]:
        sections = []
        for variant in dict.fromkeys(each.variant for each in self.improvements):
            own = [each for each in self.improvements if each.variant == variant]
            if panels := without_empty(improvement_panels(own, self.names.in_environment(own[0].env))):
                sections.append(Section(search_title(variant), panels))
        return sections

    def _variant_sections(self, variant: str, results: Sequence[Result], full: bool) -> list[Section]:
        """Return a variant's section. Where it has grown since its diagnosis, a second one pools all of it."""
        earlier = self._before_the_verdict(results)
        if self.stands_as_diagnosed(variant) or not (earlier and self.diagnoses_of(variant)):
            return [self._variant_section(variant, results, full)]
        as_diagnosed = replace(self, results=earlier)._variant_section(variant, earlier, full)
        pooled = replace(self, diagnoses=())._variant_section(variant, results, full)
        return [as_diagnosed, replace(pooled, title=f"{variant}: with later episodes")]

    def _variant_section(self, variant: str, all_results: Sequence[Result], full: bool) -> Section:
        results = self.without_confirmations(variant, all_results)
        env_name = all_results[0].plan.env
        env, unit = self.environments[env_name], self.unit(env_name)
        cells, shape, names = Cells(results), self.shape(env_name), self.names.in_environment(env_name)
        diagnoses, as_diagnosed = self.diagnoses_of(variant), self.stands_as_diagnosed(variant)
        if as_diagnosed:
            # A diagnosis chose when to stop, and intervals for a fixed size would not hold for it.
            effects = [evidence.losses_table(diagnoses, shape, names), evidence.fixes_table(diagnoses, names)]
        else:
            effects = [ladder.losses_table(cells, shape, names), ladder.fixes_table(cells, shape, names)]
        scored = steps.on_the_ladder(self._before_the_verdict(results)) if as_diagnosed else results
        with_votes = Cells([*scored, *(each for each in self.tallies if each.plan.variant == variant)])
        votes = [each for each in self.votes if each.variant == variant]
        general = across_instances(cells)
        headline = without_empty(
            [
                ladder.scores_table(across_instances(with_votes), shape, names),
                *effects,
                vote_table(with_votes, votes, shape, names),
                pairs.groups_table(cells, shape, names, self.groups),
                # A report has these among its main results.
                *([] if full else [pairs.pair_matrix(cells, names), hand_over_table(general, names)]),
                pairs.ordering_table(cells, names),
                relay.relay_table(general, names),
                what_if_table(cells, names),
                seats.seats_table(self.of_programs(variant)),
            ]
        )
        if unit == "task":
            headline = list(map(_counting_tasks, _tables_among(headline)))
        section = Section(variant, [], env.about if env else "", _tables_among(headline))
        if not full:
            return section

        of_programs, by_team = self.of_programs(variant), {}
        panels: list[Panel] = [] if as_diagnosed else [ladder.ladder_chart(cells, shape, names)]
        conditions = env.conditions if env else {}
        rungs = steps.steps_table(RUNGS if of_programs else conditions, shape)
        for each in diagnoses:
            by_rung = [self._with_models(steps.steps_chart(each, all_results, shape, names(each.team))), rungs]
            by_agent: list[Panel] = [seats.team_graph(of_programs, [each], self.blames), seats.agent_losses_table(each)]
            if of_programs and each.seats:
                # The verdict rests on the agents' parts, so the ladder stays among the tables.
                by_team[each.team] = without_empty(by_agent)
                panels += by_rung
            else:
                by_team[each.team] = without_empty([*by_rung, *by_agent])
        if not diagnoses:
            panels.append(seats.team_graph(of_programs, (), self.blames))
        panels += [
            evidence.losses_chart(diagnoses, names),
            relay.cost_chart(general, names),
        ]
        examples = findings.examples_table(cells, shape, names)
        tables = [*headline, evidence.tried_table(diagnoses), pairs.members_table(cells, shape, names)]
        rest = own_panels(env.name, lambda: env.run_panels(results, names)) if env else []
        rest += [findings.counts_table(cells, shape, names), ladder.metrics_table(cells, shape, names)]
        panels, rest = ([self._with_models(each) for each in part] for part in (panels, rest))
        if diagnoses:
            # What the verdict does not rest on is folded away.
            shown = without_empty([*panels, examples, *tables])
            return replace(section, panels=shown, more=without_empty(rest), by_team=by_team)
        return replace(section, panels=without_empty([*panels, *tables, examples, *rest]))

    def _with_models(self, panel: Panel) -> Panel:
        return replace(panel, models=self.models) if isinstance(panel, Chart) else panel


def search_title(variant: str) -> str:
    """Return the title of the section on `improve`."""
    return f"{variant}: the search for a better team"


def without_empty(panels: Iterable[Panel]) -> list[Panel]:
    """Drop the tables with no rows, the charts with no points, and the columns in which no row has anything."""
    kept: list[Panel] = []
    for panel in panels:
        if isinstance(panel, Rows):
            if panel.rows:
                kept.append(_without_empty_columns(panel))
        elif isinstance(panel, Graph):
            if panel.nodes:
                kept.append(panel)
        elif isinstance(panel, Plate):
            if panel.charts:
                kept.append(panel)
        elif not isinstance(panel, Chart) or panel.points:
            kept.append(panel)
    return kept


def _without_empty_columns(table: Rows) -> Rows:
    used = [index for index in range(len(table.columns)) if any(row[index] != "" for row in table.rows)]
    columns = [table.columns[index] for index in used]
    return replace(table, columns=columns, rows=[[row[index] for index in used] for row in table.rows])


def _counting_tasks(table: Rows) -> Rows:
    return replace(table, columns=["tasks" if column == "instances" else column for column in table.columns])


def _tables_among(panels: Iterable[Panel]) -> list[Rows]:
    return [panel for panel in panels if isinstance(panel, Rows)]


def played_by_programs(results: Sequence[Result]) -> list[Result]:
    return [each for each in results if not traits_of(each.plan.team).is_seated_by_user]
