"""Trains any method the same way: fit, calibrate on later rows, choose the threshold."""

from dataclasses import dataclass, replace

import numpy as np

from fraudhouse.detectors import new_detector
from fraudhouse.detectors.base import VALIDATION_SHARE, Detector
from fraudhouse.graph.rows import FOLDS, Reach, Rows, block_starts, fold_of, fold_starts
from fraudhouse.learning.calibrate import (
    UNLABELLED_ALERT_SHARE,
    Calibration,
    budget_threshold,
    choose_threshold,
)
from fraudhouse.learning.examples import Examples, TooFewLabels, shortage
from fraudhouse.learning.hard_negatives import CALIBRATION_ROWS, Sampler
from fraudhouse.learning.model import Model, risk_of
from fraudhouse.learning.window import Window

UNLABELLED_METHOD = "vae"


@dataclass(frozen=True)
class Check:
    """What a detector made of the rows after those that it had learned from."""

    start: float
    detector: Detector
    examples: Examples
    risk: np.ndarray


@dataclass(frozen=True)
class Training:
    model: Model
    #: The model as it was before it learned from the latest check's rows too.
    validated: Model
    #: In the order of time.
    checks: tuple[Check, ...]
    sampler: Sampler
    #: The sample that `model` learned from.
    rows: Rows

    def out_of_fold_detectors(self) -> tuple[list[float], list[Detector]]:
        """Where each time block starts, and for each a detector that did not learn from it."""
        rows, detector = self.rows, self.checks[0].detector
        is_early = rows.position < self.checks[0].start
        shares = np.arange(1, detector.blocks) / detector.blocks
        starts = block_starts(rows.position[is_early], rows.label[is_early], shares)
        block = np.where(is_early, fold_of(rows.position, starts), -1)
        refitted = [detector.refit(rows.take(block != left)) for left in range(detector.blocks)]
        return (
            [-np.inf, *starts.tolist(), *(check.start for check in self.checks)],
            [*refitted, *(check.detector for check in self.checks)],
        )


def validation_examples(examples: Examples) -> Examples:
    """The latest examples, after a check that every model of the training will see both classes."""
    if problem := shortage(len(examples), examples.frauds):
        raise TooFewLabels(problem)
    earlier, later = examples.split(VALIDATION_SHARE)
    parts = [earlier, later]
    if earlier.frauds:
        fold = fold_of(earlier.position, fold_starts(earlier.position, earlier.label))
        parts += [earlier.take(fold != held_out) for held_out in range(FOLDS)]
    if not all(0 < part.frauds < len(part) for part in parts):
        raise TooFewLabels(
            "The frauds fall on too few moments, or apart from the genuine rows, to be cut into"
            " time blocks that check each other. Check the `time` setting, or add more history."
        )
    return later


def train_model(window: Window, method: str, examples: Examples) -> Training:
    start = float(validation_examples(examples).position.min())
    detector = new_detector(method, window.settings)
    is_hard = detector.wants_hard_rows and not window.settings.paper_settings
    sampler = Sampler.of(window, examples, is_hard)
    rows = window.training_rows(sampler.to_learn_from(), detector.reach)
    detector.fit(rows.take(rows.position < start), rows.take(rows.position >= start))
    checked = sampler.to_check(start)
    check = Check(start, detector, checked, risk_of(detector, window, checked.node))
    return _finished(window, method, (check,), sampler, rows)


def train_on(
    window: Window, tested: Training, examples: Examples, test: Examples, risk: np.ndarray
) -> Training:
    """Takes a backtest's model on to all the `examples`. `risk` is what it made of its `test` rows,
    which now join its validation rows in setting the calibration and the threshold."""
    method, detector = tested.model.method, tested.model.detector
    if not detector.refit_keeps_scale:
        return train_model(window, method, examples)
    checked = test.sample(CALIBRATION_ROWS)
    start = float(np.nextafter(tested.sampler.examples.position.max(), np.inf))
    check = Check(start, detector, checked, risk[np.searchsorted(test.node, checked.node)])
    sampler = tested.sampler.over(examples)
    rows = window.training_rows(sampler.to_learn_from(), detector.reach)
    return _finished(window, method, (*tested.checks, check), sampler, rows)


def _finished(
    window: Window, method: str, checks: tuple[Check, ...], sampler: Sampler, rows: Rows
) -> Training:
    settings, detector = window.settings, checks[-1].detector
    checked = Examples.joined([check.examples for check in checks])
    risk = np.concatenate([check.risk for check in checks])
    calibration = Calibration.fit(risk, checked.label, checked.weight)
    if detector.deciding_risk is not None and settings.threshold.aim == "f1":
        threshold = float(calibration(np.array(detector.deciding_risk)))
    elif settings.threshold.aim == "budget":
        # Rows without a label, as most declined attempts are, take places in the queue too.
        end = sampler.examples.position.max()
        period = f"position between {checks[-1].start:.17e} and {end:.17e}"
        every = window.unlabelled(period, CALIBRATION_ROWS)
        probability = calibration(risk_of(detector, window, every.node))
        threshold = choose_threshold(probability, every, settings)
    else:
        threshold = choose_threshold(calibration(risk), checked, settings)
    validated = Model(method, detector, calibration, threshold, window.left_out)
    final = detector.extend(rows) if detector.refit_keeps_scale else detector
    return Training(replace(validated, detector=final), validated, checks, sampler, rows)


def train_without_labels(window: Window, examples: Examples) -> Model:
    """The VAE alone, on all rows as if they were genuine."""
    settings = window.settings
    sample = examples.sample(settings.training_rows)
    rows = window.training_rows(sample, Reach.NONE)
    train, validation = rows.split(VALIDATION_SHARE)
    detector = new_detector(UNLABELLED_METHOD, settings)
    detector.fit(train if len(train) else rows, validation)
    threshold = budget_threshold(
        detector.score(rows).risk, sample, settings.daily_alert_budget, UNLABELLED_ALERT_SHARE
    )
    return Model(UNLABELLED_METHOD, detector, None, threshold, window.left_out)
