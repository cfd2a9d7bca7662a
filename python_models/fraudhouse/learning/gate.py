"""The three checks that every model must pass before it serves."""

from dataclasses import dataclass

import numpy as np

from fraudhouse.learning.examples import FEWEST_FRAUDS, Examples
from fraudhouse.learning.intervals import interval
from fraudhouse.learning.metrics import Outcome, average_precision
from fraudhouse.learning.model import risk_of
from fraudhouse.learning.train import Training
from fraudhouse.learning.window import Window
from fraudhouse.settings.sources import DAY

#: A model must do better than all but one in 200 random orders of the same rows.
SHUFFLES, LUCK = 1_000, 0.005
#: Beyond this many frauds chance hardly varies, and a smaller set of the same mix bounds it.
SHUFFLED_FRAUDS = 2_000
FEWEST_COMPARED_FRAUDS = FEWEST_FRAUDS // 2
#: The least and the most average precision that may be lost to noise. Another seed alone moves it
#: by about the first, and no lack of evidence excuses more than the second.
NOISE_BOUNDS = (0.02, 0.1)
FLAGGED_SAMPLE = 10_000


@dataclass(frozen=True)
class Finding:
    passed: bool
    #: Full sentences with the figures.
    words: str


@dataclass(frozen=True)
class Evidence:
    """Labelled rows, with scores from a model that did not learn from them."""

    examples: Examples
    score: np.ndarray
    #: What the rows are, as in "later rows".
    title: str

    def where(self, is_kept: np.ndarray) -> "Evidence":
        return Evidence(self.examples.take(is_kept), self.score[is_kept], self.title)

    def precision(self, score: np.ndarray) -> np.ndarray:
        return average_precision(Outcome.of(self.examples), score, self.examples.weight)

    def __str__(self) -> str:
        rows = self.examples.weight.sum(dtype=float)
        return f"{rows:,.0f} {self.title} ({self.examples.frauds:,} frauds)"


def beats_chance(evidence: Evidence) -> Finding:
    """Shuffles rule out a lucky hit near the top, and resampled cards one lucky burst."""
    examples = evidence.examples
    share = np.average(examples.label, weights=examples.weight)
    frauds = min(examples.frauds, SHUFFLED_FRAUDS)
    random, rows = np.random.default_rng(0), max(round(frauds / share), frauds)
    ranks = np.sort([random.choice(rows, frauds, replace=False) for _ in range(SHUFFLES)]) + 1
    by_luck = np.quantile((np.arange(1, frauds + 1) / ranks).mean(axis=1), 1 - LUCK)
    precision = evidence.precision(evidence.score)
    low = interval(precision)[0] or 0
    passed = bool(precision[0] > by_luck and low > share)
    return Finding(
        passed,
        f"It {'beats' if passed else 'does not clearly beat'} chance on {evidence}: its average"
        f" precision is {precision[0]:.3f} (at least {low:.3f}), where chance gives {share:.3f}"
        f" and luck up to {by_luck:.3f}.",
    )


def can_compare(evidence: Evidence, champion_score: np.ndarray) -> bool:
    shared = evidence.examples.take(~np.isnan(champion_score))
    return FEWEST_COMPARED_FRAUDS <= shared.frauds < len(shared)


def is_no_worse(evidence: Evidence, champion_score: np.ndarray, version: int) -> Finding:
    """Worse means by more than two standard errors of the difference on the same rows."""
    if not can_compare(evidence, champion_score):
        return Finding(
            False,
            f"It cannot be compared with version {version}, which has scores for fewer than"
            f" {FEWEST_COMPARED_FRAUDS} of the mature frauds.",
        )
    is_shared = ~np.isnan(champion_score)
    shared = evidence.where(is_shared)
    new, old = shared.precision(shared.score), shared.precision(champion_score[is_shared])
    noise = np.clip(2 * np.nanstd((new - old)[1:]), *NOISE_BOUNDS)
    passed = bool(new[0] >= old[0] - noise)
    return Finding(
        passed,
        f"It is {'no worse' if passed else 'worse'} than version {version} on {shared}: average"
        f" precision {new[0]:.3f} against {old[0]:.3f}, where {noise:.3f} counts as noise.",
    )


def flags_sane_share(window: Window, training: Training) -> Finding:
    """Measured on approved payments with or without a label, after those that it learned from.

    Declined attempts are left out, as a flood of them may rightly be flagged.
    """
    since = training.checks[-1].start
    recent = window.unlabelled(f"is_approved and position >= {since:.17e}", FLAGGED_SAMPLE)
    model = training.validated
    is_flagged = model.is_alert(risk_of(model.detector, window, recent.node))
    (mature,) = window.warehouse.rows(
        "select count(distinct node) as total,"
        " count(case when is_fraud and superseded_second is null then 1 end) as frauds"
        f" from training_rows where is_approved and {window.is_mature()}"
    )
    fraud_share = mature["frauds"] / max(mature["total"], 1)
    # A budget is the user's own word on how many rows to flag.
    most = 1.0 if window.settings.threshold.aim == "budget" else most_flagged(fraud_share)
    return judge_flags(is_flagged, recent.second // DAY, fraud_share, most)


def most_flagged(fraud_share: float) -> float:
    return min(max(10 * fraud_share, 0.05), fraud_share + 0.25)


def judge_flags(
    is_flagged: np.ndarray, day: np.ndarray, fraud_share: float, most: float
) -> Finding:
    """The median day counts, so that an attack on a few days does not."""
    if not is_flagged.any():
        expected = fraud_share * len(is_flagged)
        words = f"It flags none of {len(is_flagged):,} recent payments."
        return Finding(expected < FEWEST_FRAUDS, words)
    place = np.unique(day, return_inverse=True)[1]
    typical = np.median((np.bincount(place, is_flagged) / np.bincount(place))[place])
    words = f"It flags {is_flagged.mean():.1%} of recent payments"
    if typical <= most:
        return Finding(True, f"{words}.")
    return Finding(
        False,
        f"{words}, and {typical:.1%} on a typical day. With {fraud_share:.1%} of fraud, at most"
        f" {most:.1%} is sane: `threshold` sets what it aims at.",
    )
