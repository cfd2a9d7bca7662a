from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from fraudhouse.learning.calibrate import Calibration, choose_threshold
from fraudhouse.learning.examples import Examples, TooFewLabels, shortage
from fraudhouse.learning.train import validation_examples
from fraudhouse.settings.learning import LearningSettings

ROWS, DAYS = 200_000, 50


@pytest.fixture(scope="module")
def truth():
    """True probabilities, and examples whose labels are drawn from them. Every amount is 50."""
    random = np.random.default_rng(0)
    probability = expit(random.normal(-7, 3, ROWS))
    label = (random.random(ROWS) < probability).astype(np.int8)
    second = np.linspace(0, DAYS * 86_400, ROWS).astype(int)
    ones = np.ones(ROWS, np.float32)
    return probability, Examples(
        np.arange(ROWS), label, ones, second, random.random(ROWS), second, 50 * ones, *[-ones] * 3
    )


def test_a_sample_keeps_the_frauds_and_stands_for_all_rows(truth):
    examples = truth[1]
    sample = examples.sample(20_000)
    assert len(sample) == pytest.approx(20_000, abs=2)
    assert sample.frauds == examples.frauds
    assert sample.weight.sum() == pytest.approx(ROWS)


def test_calibration_undoes_the_sampling(truth):
    probability, examples = truth
    risk = 0.3 * np.log(probability / (1 - probability)) + 4
    sample = examples.sample(20_000)
    calibration = Calibration.fit(risk[sample.node], sample.label, sample.weight)
    assert calibration(risk).sum() == pytest.approx(examples.frauds, rel=0.05)
    assert calibration.slope == pytest.approx(1 / 0.3, rel=0.05)


@pytest.mark.parametrize("risk", [[0, 1, 2, 3], [3, 2, 1, 0], [1, 1, 1, 1]])
def test_calibration_is_strictly_increasing_whatever_it_is_fitted_on(risk):
    calibration = Calibration.fit(np.array(risk, float), np.array([0, 0, 1, 1]), np.ones(4))
    assert (np.diff(calibration(np.linspace(-3, 6, 50))) > 0).all()


def alerts(truth, **settings):
    probability, examples = truth
    threshold = choose_threshold(probability, examples, LearningSettings(**settings))
    return threshold, examples.label[probability >= threshold]


def test_the_best_f1_lies_at_half_of_it(truth):
    threshold, alerted = alerts(truth)
    assert threshold == pytest.approx(alerted.sum() / (len(alerted) + truth[1].frauds), abs=0.05)


def test_a_precision_is_met_with_little_to_spare(truth):
    _, alerted = alerts(truth, threshold={"aim": "precision", "precision": 0.8})
    assert 0.8 <= alerted.mean() < 0.82


def test_a_budget_is_filled(truth):
    _, alerted = alerts(truth, threshold={"aim": "budget"}, daily_alert_budget=30)
    assert len(alerted) == pytest.approx(30 * DAYS, abs=2)


def test_the_least_cost_lies_where_a_review_just_pays(truth):
    threshold, _ = alerts(truth, threshold={"aim": "cost", "review_cost": 5})
    assert threshold == pytest.approx(5 / 50, abs=0.02)


@pytest.mark.parametrize(
    ("rows", "frauds", "words"),
    [(500, 0, "say genuine"), (500, 500, "say fraud"), (500, 7, "7 frauds"), (0, 0, "0 frauds")],
)
def test_a_shortage_of_labels_is_named(rows, frauds, words):
    assert words in shortage(rows, frauds)
    assert shortage(500, 20) is None


@pytest.mark.parametrize("moments", [1, 2])
def test_too_few_moments_to_cut_into_blocks_are_refused(truth, moments):
    examples = truth[1]
    assert validation_examples(examples).frauds == pytest.approx(examples.frauds / 5, abs=1)
    with pytest.raises(TooFewLabels, match="too few moments"):
        validation_examples(replace(examples, position=examples.node * moments // ROWS))
