"""A run folder, as a program sees it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamgap.core.events import Event
from teamgap.datasets.capabilities import read_capabilities
from teamgap.exports.frame import episode_frame
from teamgap.exports.rows import episode_rows
from teamgap.exports.summary import records, summary_tables
from teamgap.registry import Environments
from teamgap.store.reader import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]
REPORT = "report.html"


class Run:
    """Opens the run that is stored in `folder`, for reading. It may still be going.

    Where a method takes `judge`, that names a judge whose stored grades to use in place of the run's own.
    """

    def __init__(self, folder: PathLike, stops: Sequence[str] = (), environments: Environments | None = None) -> None:
        self.folder = Path(folder)
        self.stops = list(stops)
        """Why the call that returned this run left work undone. Make that call again to resume."""
        self.answers: list[dict[str, Any]] = []
        """The rows of the `diagnose`, `blame` or `improve` that returned this run. Its folder may hold others."""
        self._environments = environments or Environments()
        Store(self.folder).close()

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def episodes(self, *, judge: str | None = None) -> list[dict[str, Any]]:
        """Return one export row for each episode, as graded by the run's own judge or by `judge`."""
        return list(episode_rows(self.folder, judge, with_messages=False))

    def transcripts(self, *, judge: str | None = None) -> Iterator[dict[str, Any]]:
        """Yield the same rows, each with its `messages`, and for a game all that its score follows from."""
        return episode_rows(self.folder, judge, with_messages=True)

    def frame(self, *, judge: str | None = None) -> Any:
        """Return a pandas frame with a row for each episode, and a column for each setting and metric."""
        with open_store(self) as store:
            return episode_frame(store, judge)

    def summary(self, *, judge: str | None = None) -> list[dict[str, Any]]:
        """Return each row of each of the report's tables, with its numbers at full precision."""
        with open_store(self) as store:
            return list(records(summary_tables([store], judge)))

    def diagnoses(self) -> list[dict[str, Any]]:
        """Return one row for each team that was diagnosed, in each environment."""
        with Store(self.folder) as store:
            return [each.model_dump(mode="json") for each in store.metadata.diagnoses]

    def improvements(self) -> list[dict[str, Any]]:
        """Return one row for each team that `improve` has searched on, in each environment."""
        with Store(self.folder) as store:
            return [each.model_dump(mode="json") for each in store.metadata.improvements]

    def blames(self) -> list[dict[str, Any]]:
        """Return one row for each episode that `blame` has searched."""
        with Store(self.folder) as store:
            return [each.model_dump(mode="json") for each in store.metadata.blames]

    def preferences(self) -> list[dict[str, Any]]:
        """Return each losing reply that `diagnose` or `blame` found, and a winning one, as a preference pair."""
        from teamgap.exports.preferences import preference_rows

        return list(preference_rows(self.folder, None))

    def figures(self, *, judge: str | None = None) -> dict[str, "Figure"]:
        """Return the report's charts as matplotlib figures, by names such as `maze: The ladder`."""
        from teamgap.reporting.charts.saving import figure_of
        from teamgap.reporting.document import named_charts, run_report

        with open_store(self) as store:
            return {name: figure_of(chart) for name, chart in named_charts(run_report(store, judge).sections)}

    def events(self, episode: str) -> list[Event]:
        """Return the whole log of the `episode` whose id starts so: all that each seat was shown, and every reply."""
        with Store(self.folder) as store:
            return list(store.events(store.full_id(episode)).values())

    def methods(self, *, judge: str | None = None) -> str:
        """Return a methods paragraph, written from what the run really did."""
        from teamgap.exports.methods import methods

        with open_store(self) as store:
            return methods(store, judge)

    def paper(
        self,
        out: PathLike,
        *,
        published: bool = False,
        capabilities: PathLike | None = None,
        tables: Sequence[str] = (),
        judge: str | None = None,
    ) -> Path:
        """Write the run's main tables and figures and its methods into the folder `out`, and return its `main.tex`.

        `published` sets the paper's own figures beside them, `capabilities` is a CSV file of models and their
        capability scores, and `tables` names more of the report's tables.
        """
        from teamgap.exports.paper import write_paper

        scores = read_capabilities(Path(capabilities)) if capabilities else None
        with open_store(self) as store:
            return write_paper(
                store, Path(out), judge, published, scores, [tables] if isinstance(tables, str) else tables
            )

    def prompts(self) -> str:
        """Return every prompt of the run as Markdown, for an appendix."""
        from teamgap.exports.prompts import as_markdown, prompts

        with open_store(self) as store:
            return as_markdown(prompts(store))

    def anonymous_copy(self, out: PathLike) -> "Run":
        """Copy the run into the new folder `out` for reviewers, without its paths, addresses, hosts and user names."""
        from teamgap.exports.anonymous import write_anonymous_copy

        write_anonymous_copy(self.folder, Path(out))
        return Run(out)


def folder_of(run: Run | PathLike) -> Path:
    return run.folder if isinstance(run, Run) else Path(run)


def environments_of(run: Run | PathLike) -> Environments:
    """Return the environments that were handed over for the call that made a run."""
    return run._environments.given() if isinstance(run, Run) else Environments()


def open_store(run: Run | PathLike) -> Store:
    return Store(folder_of(run), environments_of(run))
