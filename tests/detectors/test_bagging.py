from dataclasses import replace

import numpy as np
import pytest

from fraudhouse.detectors.bagging import NETWORKS, Bagging, rating_rounds, risk_of_votes
from fraudhouse.detectors.gnn import GnnDetector
from fraudhouse.settings.learning import DetectorSettings
from tests.detectors.planted import planted_rows


def test_a_majority_decides_and_the_mean_score_only_breaks_ties():
    margins = np.array([[-9, -9, -9], [-1, -1, -1], [1, -50, -50], [50, -0.1, -0.1], [0.1, 1, -50]])
    risk = risk_of_votes(margins.T)
    assert (np.diff(risk) > 0).all()
    assert (risk > 0).tolist() == [False, False, False, False, True]


@pytest.mark.parametrize(
    ("validation", "count", "share"), [("split", 1, 0.3), ("5-fold", 5, 0.2), ("10-fold", 10, 0.1)]
)
def test_copies_of_a_row_stay_on_one_side(validation, count, share):
    random = np.random.default_rng(0)
    with_twins = planted_rows(1000).take(np.arange(2000) % 1000)
    sample = random.integers(2000, size=2000)
    rounds = rating_rounds(with_twins, sample, validation, random)
    assert len(rounds) == count
    for learned, held_out in rounds:
        assert not set(learned % 1000) & set(held_out % 1000)
        assert sorted([*learned, *held_out]) == sorted(sample)
        frauds = [len(set(rows[with_twins.label[rows] == 1] % 1000)) for rows in (held_out, sample)]
        assert frauds[0] == pytest.approx(share * frauds[1], abs=3)


def test_the_best_f1_of_each_sample_wins_even_without_a_graph():
    rows = replace(planted_rows(600), graph=None)
    settings = DetectorSettings(effort=0.05, bagging_validation="5-fold")
    detector = Bagging(settings).fit(*rows.split(0.2))
    records = detector.details()["bagging_winners"]
    assert [record["sample_number"] for record in records] == [1, 2, 3]
    for record, voter in zip(records, detector.voters_, strict=True):
        assert record[f"{record['winner']}_f1"] == max(record[f"{name}_f1"] for name in NETWORKS)
        assert type(voter.network) is NETWORKS[record["winner"]]


def test_the_gnn_learns_what_only_a_neighbours_neighbour_tells():
    rows = planted_rows(3000)
    chain = np.maximum(np.arange(3000) - 1, -1).astype(np.int32)[:, None]
    graph = replace(rows.graph, neighbours=chain, slot_relation=np.array([0]))
    rows = replace(rows, graph=graph, label=np.roll(rows.label, 2))
    detector = GnnDetector(DetectorSettings(effort=0.4)).fit(*rows.take(slice(2500)).split(0.2))
    later = rows.take(slice(2500, None))
    assert np.mean((detector.score(later).risk > 0) == later.label) > 0.98
