"""All that a study has to say, collected once for the report and for the terminal."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ulastudy.datasets.tidy import Datasets
from ulastudy.experiments.findings import Finding, Rank, Table
from ulastudy.report.censored import censored_cells, censored_sentences
from ulastudy.report.claims import all_claims, analyses, verdict_sentence


class Section(NamedTuple):
    """Of one experiment."""

    name: str
    title: str
    question: str
    figures: tuple[str, ...]
    findings: list[Finding]
    tables: list[Table]
    limits: list[str]

    def passages(self, headline: str = "") -> dict[str, list[str]]:
        """The sentences beside each figure, in the order of the figures; under "", the others.

        The answer has just been read, so it is repeated only beside a figure that has nothing else.
        The `headline` figure stands in the answer, and needs no such words.
        """
        passages = {}
        for figure in *self.figures, "":
            own = [each for each in self.findings if each.figure == figure and not each.in_a_table]
            new = [each for each in own if each.rank < Rank.ANSWER]
            told = new if figure and figure == headline else new or own
            passages[figure] = [each.text for each in told]
        return passages


@dataclass(frozen=True)
class Paper:
    sections: list[Section]
    claims: pd.DataFrame
    censored: pd.DataFrame

    @classmethod
    def of(cls, datasets: Datasets) -> "Paper":
        sections = [
            Section(
                experiment.name(),
                analysis.title or experiment.name(),
                analysis.question,
                experiment.figures,
                list(analysis.findings(own)),
                [table for table in analysis.tables(own) if not table.rows.empty],
                list(analysis.limits(own)),
            )
            for experiment, analysis, own in analyses(datasets)
        ]
        return cls(sections, all_claims(datasets), censored_cells(datasets))

    def findings(self, least: Rank) -> list[Finding]:
        found = [each for part in self.sections for each in part.findings if each.rank >= least]
        if not self.claims.empty:
            found.append(Finding(verdict_sentence(self.claims), rank=Rank.ANSWER))
        return found

    def answer(self) -> list[Finding]:
        """The leading findings stand in, if no experiment has an answer of its own."""
        ranks = {each.rank for part in self.sections for each in part.findings}
        return self.findings(Rank.ANSWER if Rank.ANSWER in ranks else Rank.LEADING)

    def headline(self) -> str:
        """The figure that the answer shows: that of its first finding, if any."""
        return next((finding.figure for finding in self.answer()), "")

    def limits(self) -> list[str]:
        own = [limit for section in self.sections for limit in section.limits]
        return [*censored_sentences(self.censored), *own]

    def summary(self) -> list[str]:
        """The lines that end a run."""
        leading = [finding.text for finding in self.findings(Rank.LEADING)]
        return [*leading, *censored_sentences(self.censored)]
