"""What every method promises."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fraudhouse.detectors import METHODS, detector_class
from fraudhouse.detectors.neighbours import slot_steps
from fraudhouse.graph.rows import NEVER, Reach, Rows
from fraudhouse.settings.learning import DetectorSettings
from tests.detectors.planted import COLUMNS, planted_rows

SETTINGS = DetectorSettings(effort=0.2)
ROWS = planted_rows(2400)
TRAIN, VALIDATION, TEST = (
    ROWS.take(slice(*ends)) for ends in ((0, 1500), (1500, 2000), (2000, 2400))
)
UNSEEN = Rows(COLUMNS, TEST.features, np.full(len(TEST), np.inf), TEST.graph)


def given(detector, rows):
    """A detector gets no graph unless it says that it needs one."""
    return replace(rows, graph=None) if detector.reach is Reach.NONE else rows


def fit(method, train=TRAIN, validation=VALIDATION, settings=SETTINGS):
    detector = method(settings)
    return detector.fit(given(detector, train), given(detector, validation))


def scores(detector, rows=UNSEEN):
    found = vars(detector.score(given(detector, rows))).values()
    return np.stack([values for values in found if values is not None], axis=1)


def assert_equal_scores(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-4, rtol=1e-4, equal_nan=False)


@pytest.fixture(scope="module", params=[*METHODS, "paper_vae", "paper_gat"])
def detector(request):
    name = request.param
    return fit(detector_class(name.removeprefix("paper_"), of_paper=name not in METHODS))


def test_learns_a_planted_signal(detector):
    assert roc_auc_score(TEST.label, scores(detector)[:, 0]) > 0.9


def test_is_repeatable_and_learns_nothing_from_later_nodes(detector):
    graph = ROWS.graph
    is_later = (graph.second > VALIDATION.position.max())[:, None]
    other = replace(
        graph,
        features=np.where(is_later, 99, graph.features),
        label_seconds=np.where(is_later, NEVER, graph.label_seconds),
    )
    rows = replace(ROWS, graph=other)
    again = fit(type(detector), rows.take(TRAIN.graph.targets), rows.take(VALIDATION.graph.targets))
    assert_equal_scores(scores(again), scores(detector))


def test_scores_the_same_after_save_and_load(detector, tmp_path):
    detector.save(tmp_path)
    loaded = type(detector)(SETTINGS).load(tmp_path)
    assert_equal_scores(scores(loaded), scores(detector))
    assert loaded.details() == json.loads(json.dumps(detector.details(), allow_nan=False))


def test_saves_no_pickle(detector, tmp_path):
    detector.save(tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert {path.suffix for path in files} <= {".json", ".safetensors", ".ubj", ".cbm"}


def test_scores_the_same_in_any_batch(detector):
    order = np.random.default_rng(0).permutation(len(UNSEEN))
    batches = [scores(detector, UNSEEN.take(batch)) for batch in np.split(order, [1, 8, 150])]
    assert_equal_scores(np.concatenate(batches), scores(detector)[order])


def test_scores_on_its_own_columns_when_the_tables_have_more(detector):
    def widened(table):
        more = np.random.default_rng(0).random((len(table.features), 1), np.float32)
        features = np.hstack([more, table.features])
        return replace(table, columns=("num__added", *table.columns), features=features)

    rows = replace(widened(UNSEEN), graph=widened(UNSEEN.graph))
    assert_equal_scores(scores(detector, rows), scores(detector))


def test_reads_no_edge_beyond_its_reach(detector):
    rows = UNSEEN.take(slice(None, None, 40))
    graph = rows.graph
    is_beyond = np.ones(graph.neighbours.shape, bool)
    is_beyond[graph.targets] = False
    sources = graph.neighbours[graph.targets].flatten()
    is_beyond[sources[sources >= 0]] &= (slot_steps(graph) > 1) & (detector.reach is not Reach.ALL)
    if detector.reach is Reach.NEIGHBOURS:
        is_beyond[np.setdiff1d(sources, graph.targets)] = True
    cut = replace(graph, neighbours=np.where(is_beyond, -1, graph.neighbours))
    assert_equal_scores(scores(detector, replace(rows, graph=cut)), scores(detector, rows))


def test_later_rows_and_labels_never_change_an_earlier_score(detector):
    earlier, graph = UNSEEN.take(slice(200)), UNSEEN.graph
    nodes = earlier.graph.targets[-1] + 1
    known = graph.label_seconds[:nodes]
    as_it_was = replace(
        earlier.graph,
        features=graph.features[:nodes],
        second=graph.second[:nodes],
        label_seconds=np.where(known < graph.second[nodes - 1], known, NEVER),
        neighbours=graph.neighbours[:nodes],
    )
    assert_equal_scores(scores(detector, replace(earlier, graph=as_it_was)), scores(detector)[:200])


@pytest.mark.parametrize(
    ("columns", "value"),
    [(["cat__shop"], 44_444), (["num__constant", "num__empty"], 3e38), (COLUMNS, np.nan)],
    ids=["unseen category", "huge value in a constant column", "all missing"],
)
def test_copes_with(detector, columns, value):
    def changed(table):
        features = np.where(np.isin(table.columns, columns), np.float32(value), table.features)
        return replace(table, features=features)

    rows = replace(changed(UNSEEN), graph=changed(UNSEEN.graph))
    assert np.isfinite(scores(detector, rows)).all()


def test_fits_a_handful_of_frauds_in_one_column_without_edges(detector):
    rows = ROWS.take(slice(250)).select(["num__a"])
    no_edges = replace(rows.graph, neighbours=np.full_like(rows.graph.neighbours, -1))
    rows = replace(rows, graph=no_edges)
    small = fit(type(detector), *rows.split(0.2), DetectorSettings(effort=0.02))
    assert np.isfinite(scores(small, rows)).all()
