"""What the hybrid adds to its booster."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from fraudhouse.detectors.gat import GatDetector
from fraudhouse.detectors.hybrid import HybridXGBoost
from fraudhouse.detectors.meta import ANOMALY, GRAPH_LOGIT, Mix
from fraudhouse.detectors.paper_networks import EMBEDDING_COLUMNS
from fraudhouse.detectors.sampling import typical_genuine
from fraudhouse.detectors.vae import VaeDetector
from fraudhouse.settings.learning import DetectorSettings
from tests.detectors.planted import SIGNALS, planted_rows

SETTINGS = DetectorSettings(effort=0.2)
TRAIN, VALIDATION = planted_rows(1500).split(0.3)


@pytest.fixture(scope="module")
def hybrid():
    return HybridXGBoost(SETTINGS).fit(TRAIN, VALIDATION)


def test_contributions_add_up_to_the_risk_with_both_networks_parts(hybrid):
    parts = hybrid.meta_.contributions(hybrid.meta_inputs(VALIDATION))
    assert np.ptp(parts.column(GRAPH_LOGIT)) > 0.01
    assert np.ptp(parts.column(ANOMALY)) > 0.01
    assert np.ptp(hybrid.score(VALIDATION).risk - parts.features.sum(axis=1)) < 1e-4


def test_a_network_that_misleads_on_the_validation_rows_gets_no_share(hybrid):
    stacked = hybrid.meta_inputs(VALIDATION)
    outputs = np.isin(stacked.columns, [GRAPH_LOGIT, ANOMALY])
    noise = np.exp(np.random.default_rng(0).normal(0, 9, stacked.features.shape))
    mix = hybrid.meta_.best_mix(
        replace(stacked, features=np.where(outputs, noise, stacked.features))
    )
    assert (mix.graph_share, mix.anomaly_weight) == (0, 0)
    assert Mix().risk(np.ones(3), stacked).tolist() == [1, 1, 1]


def test_the_influence_of_a_planted_column_is_the_greatest(hybrid):
    influence = hybrid.graph_influence(VALIDATION.take(VALIDATION.label == 1))
    assert influence.columns[influence.features.mean(axis=0).argmax()] in SIGNALS


def test_a_stored_hybrid_is_opened_without_torch(hybrid, tmp_path):
    hybrid.save(tmp_path)
    program = (
        "import sys, pathlib; from fraudhouse.detectors import stored_detector;"
        "from fraudhouse.settings.learning import DetectorSettings;"
        "from tests.detectors.planted import planted_rows;"
        "found = stored_detector('hybrid_xgboost', DetectorSettings(), pathlib.Path(sys.argv[1]));"
        "rows = planted_rows(9); found.score(rows), found.graph_influence(rows);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


def test_the_gat_reads_what_only_the_cards_last_payment_shows():
    rows = planted_rows(3000)
    last = rows.graph.neighbours[:, 2]
    follows_fraud = ((last >= 0) & (rows.label[last] == 1)).astype(np.int8)
    train, later = replace(rows, label=follows_fraud).split(0.3)
    gat = GatDetector(DetectorSettings()).fit(train, later)
    assert roc_auc_score(later.label, gat.score(later).risk) > 0.95
    attention = gat.attention(later)
    assert not attention[later.graph.neighbours[later.graph.targets] < 0].any()


def test_the_vae_without_labels_resists_the_frauds_among_its_rows():
    rows = planted_rows(12_000)
    rows = rows.take((rows.label == 0) | (np.arange(len(rows)) % 16 == 0))
    unlabelled = replace(rows, label=np.zeros_like(rows.label))
    vae = VaeDetector(DetectorSettings()).fit(*unlabelled.split(0.2))
    assert average_precision_score(rows.label, vae.score(rows).risk) > 0.9


def test_the_papers_booster_reads_the_graph_score_and_embedding(tmp_path):
    settings = DetectorSettings(effort=0.02, paper_settings=True)
    hybrid = HybridXGBoost(settings).fit(TRAIN, VALIDATION)
    assert {GRAPH_LOGIT, *EMBEDDING_COLUMNS} <= {*hybrid.meta_.booster.encoder_.columns}
    hybrid.save(tmp_path)
    loaded = HybridXGBoost(settings).load(tmp_path)
    assert loaded.score(VALIDATION).risk == pytest.approx(hybrid.score(VALIDATION).risk, abs=1e-4)


def test_typical_genuine_rows_undo_the_weights():
    weight = np.where(np.arange(len(TRAIN)) % 2, 9, 1).astype(np.float32)
    chosen = typical_genuine(replace(TRAIN, weight=weight), 500)
    assert not TRAIN.label[chosen].any()
    assert (chosen % 2).mean() == pytest.approx(0.9, abs=0.04)
