"""The sample that favours hard rows still stands for the whole history."""

import numpy as np
import pytest

from fraudhouse.graph.rows import Reach
from fraudhouse.learning.backtest import Tested as Backtest
from fraudhouse.learning.backtest import cut_at, split_at
from fraudhouse.learning.hard_negatives import Sampler
from fraudhouse.learning.train import train_model, train_on
from fraudhouse.learning.window import Window
from tests.compare.histories import history, warehouse_of


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    rows = history(per_day=720).drop(columns="known__label")
    return Window(warehouse_of(rows, tmp_path_factory.mktemp("quick_model"), training_rows=8000))


def test_keeps_the_frauds_and_the_genuine_rows_that_look_like_them(window):
    mature = window.mature()
    sample = Sampler.of(window, mature, True).to_learn_from()
    assert sample.frauds == mature.frauds
    assert len(sample) == pytest.approx(8000, rel=0.03)
    assert sample.weight.sum() == pytest.approx(len(mature), rel=0.05)

    genuine = mature.node[mature.label == 0]
    signal = window.rows(genuine, Reach.NONE).column("num__signal")
    is_kept = np.isin(genuine, sample.node)
    assert is_kept[signal > 2].mean() > 5 * is_kept[signal < 0].mean() > 0


def test_draws_evenly_from_examples_that_are_a_sample_already(window):
    thinned = window.mature(limit=20_000)
    sample = Sampler.of(window, thinned, True).to_learn_from()
    assert sample.weight.sum() == pytest.approx(thinned.weight.sum(), rel=0.05)


def test_probabilities_add_up_to_the_frauds_despite_the_sampling(window):
    earlier, later = window.mature().split(0.3)
    model = train_model(window, "xgboost", earlier).model
    risk = model.detector.score(window.rows(later.node, Reach.NONE)).risk
    assert model.probability(risk).sum() == pytest.approx(later.frauds, rel=0.1)


def test_a_backtests_model_goes_on_with_its_level_and_scores_no_row_that_it_learned(window):
    earlier, later = window.mature().split(0.3)
    split = split_at(window, cut_at(earlier, 0.8), earlier.position.max())
    tested = Backtest.of(window, "xgboost", split)
    training = train_on(window, tested.training, earlier, split.test, tested.risk)
    risk = training.model.detector.score(window.rows(later.node, Reach.NONE)).risk
    assert training.model.probability(risk).sum() == pytest.approx(later.frauds, rel=0.15)

    starts, detectors = training.out_of_fold_detectors()
    assert starts == sorted(starts) and len(starts) == len(detectors) == 4
    assert detectors[-1] is tested.training.model.detector
    assert split.train.position.max() < starts[-1] <= split.test.position.min()
