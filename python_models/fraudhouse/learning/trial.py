"""Trains a model on the labels, and gathers the evidence that the gate judges it on."""

from functools import cached_property
from typing import Any

from fraudhouse.detectors import BASELINE
from fraudhouse.learning import gate
from fraudhouse.learning.backtest import Tested, backtest, default_cut, split_at
from fraudhouse.learning.champion import Champion
from fraudhouse.learning.examples import FEWEST_FRAUDS, TooFewLabels
from fraudhouse.learning.gate import Evidence, Finding
from fraudhouse.learning.held_out import HeldOut
from fraudhouse.learning.incumbent import comparison_in_words
from fraudhouse.learning.train import Training, train_model, train_on, validation_examples
from fraudhouse.learning.window import Window
from fraudhouse.progress import say


class Trial:
    """Raises `TooFewLabels` where no model can be trained."""

    def __init__(self, window: Window, champion: Champion | None) -> None:
        self.window, self.champion = window, champion
        self.mature = mature = window.mature()
        validation_examples(mature)
        method = window.settings.method
        self.metrics: list[dict[str, Any]] = []
        self.backtest: Evidence | None = None
        tested = self._backtest()
        say(f"Training {method} on {mature.weight.sum():,.0f} rows with {mature.frauds:,} frauds.")
        self.training: Training
        if tested and self.backtest:
            test = self.backtest.examples
            self.training = train_on(window, tested.training, mature, test, tested.risk)
        else:
            self.training = train_model(window, method, mature)

    def findings(self) -> list[Finding]:
        tested = self.backtest
        if not (tested and FEWEST_FRAUDS <= tested.examples.frauds < len(tested.examples)):
            tested = self._out_of_fold()
        findings = [gate.beats_chance(tested), gate.flags_sane_share(self.window, self.training)]
        return findings + self._comparison()

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut.of(self.window, self.training)

    def _comparison(self) -> list[Finding]:
        """Like is set against like: a backtest against live scores, or else both out of fold."""
        if (champion := self.champion) is None:
            return []
        if self.backtest:
            live = champion.live_scores(self.backtest.examples)
            if gate.can_compare(self.backtest, live):
                return [gate.is_no_worse(self.backtest, live, champion.version)]
        evidence = self._out_of_fold()
        stored = champion.held_out_scores(evidence.examples)
        # The anomaly ranking has passed no gate, so it stays only where it is shown to be better.
        if champion.has_labels or gate.can_compare(evidence, stored):
            return [gate.is_no_worse(evidence, stored, champion.version)]
        return []

    def _out_of_fold(self) -> Evidence:
        return Evidence(self.held_out.examples, self.held_out.probability, "out-of-fold rows")

    def _backtest(self) -> Tested | None:
        window, method = self.window, self.window.settings.method
        cut = default_cut(self.mature)
        if self.champion:
            cut = max(cut, self.champion.fair_cut(self.mature))
        split = split_at(window, cut)
        say(f"Backtesting {method} beside {BASELINE} on {len(split.test):,} later rows.")
        try:
            tested, self.metrics = backtest(window, method, split)
        except TooFewLabels:
            say("Too few labels were known at the cut, so the gate uses out-of-fold scores.")
            return None
        for line in comparison_in_words(self.metrics, method, window.settings):
            say(line)
        self.backtest = Evidence(split.test, tested.prediction.probability, "later rows")
        return tested if len(split.test) else None
