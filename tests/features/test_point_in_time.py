"""The real feature and edge SQL, on random histories."""

import re
from collections import Counter
from operator import methodcaller

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from fraudhouse.features.catalogue import features_of
from fraudhouse.features.keys import name_of
from scripts.feature_sql import features_sql
from tests.features import drawn, reference
from tests.features.on_spark import on_spark
from tests.features.replay import DAY, LOOKBACK_DAYS, Replay, history

REACH = LOOKBACK_DAYS * DAY // 2
LIFTED = dict.fromkeys(
    ("time_neighbours", "entity_neighbours", "pca_neighbours", "pca_candidates"), 10**6
)
KEYS = [("card_key", "num_north"), ("merchant_key", "start_of_num_distance_km"), ("num_north",)]
a_few = settings(max_examples=3, derandomize=True, deadline=None, phases=[Phase.generate])
seeds, cuts = st.integers(0, 10**6), st.integers(6, 22).map(lambda day: day * DAY + 60)


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    return Replay(tmp_path_factory.mktemp("capped"), {"pca_bins": 2}, drawn.declarations(1))


@pytest.fixture(scope="module")
def lifted(tmp_path_factory):
    return Replay(
        tmp_path_factory.mktemp("lifted"), LIFTED | {"pca_bins": 1}, drawn.declarations(2)
    )


def into(edges, targets):
    return {edge for edge in edges if edge[1] in targets}


def assert_equal_to_the_reference(features, transactions, labels, declared):
    rows = list(transactions.itertuples())
    changes = reference.label_changes(rows, list(labels.itertuples()))
    expected = {
        row.transaction_id: reference.features_of(row, rows, changes)
        | drawn.own_features_of(row, rows, changes, declared)
        for row in rows
    }
    pd.testing.assert_frame_equal(
        features.drop(columns=["cat__category", "cat__row__currency"]).astype(float),
        pd.DataFrame(expected, dtype=float).T,
        check_like=True,
        check_names=False,
        atol=1e-5,
    )


def assert_keys_act_as_entities_and_categories(features, transactions, labels):
    """The reference is told that a key is the card, and that a code is the category."""
    start = transactions.occurred_second // DAY - transactions.num_distance_km
    stand_ins = [
        {"card_id": list(map(str, zip(transactions.card_id, transactions.num_north, strict=True)))},
        {"card_id": list(map(str, zip(transactions.merchant_id, start, strict=True)))},
        {"cat_category": transactions.num_north},
    ]
    for key, stand_in in zip(KEYS, stand_ins, strict=True):
        rows = list(transactions.assign(**stand_in).itertuples())
        changes = reference.label_changes(rows, list(labels.itertuples()))
        expected = {row.transaction_id: reference.features_of(row, rows, changes) for row in rows}
        expected = pd.DataFrame(expected, dtype=float).T
        own, usual = name_of(key), "card" if key[1:] else "category"
        if usual == "category":
            expected[transactions.num_north.isna().values] = np.nan
        found = features.filter(like=own).rename(columns=methodcaller("replace", own, usual))
        assert len(found.columns) >= 3
        pd.testing.assert_frame_equal(
            found.astype(float).sort_index(),
            expected[found.columns].sort_index(),
            check_names=False,
            atol=1e-5,
        )


@a_few
@given(seed=seeds)
def test_the_features_of_found_keys_equal_a_naive_reference(capped, seed):
    transactions, labels = history(seed, rows=100)
    capped.run(transactions, labels)
    declared = features_of(capped.settings, KEYS)
    sql = features_sql((each for name, each in declared.items() if "__same__" in name), "duckdb")
    found = capped.connection.sql(f"from ({sql}) join fh_window using (node)").df()
    assert_keys_act_as_entities_and_categories(
        found.set_index("transaction_id"), transactions, labels
    )


def test_features_on_spark_equal_a_naive_reference(capped, tmp_path):
    transactions, labels = history(0, rows=100)
    capped.run(transactions, labels)
    window = capped.connection.table("fh_window").to_arrow_table()
    features = on_spark(
        tmp_path,
        features_sql(features_of(capped.settings, KEYS).values(), "spark"),
        fh_window=window,
        fh_label_changes=capped.connection.sql(capped.label_changes).to_arrow_table(),
    )
    features.index = window.to_pandas().set_index("node").transaction_id[features.pop("node")]
    assert_keys_act_as_entities_and_categories(features, transactions, labels)
    features = features[list(features_of(capped.settings))]
    assert_equal_to_the_reference(features, transactions, labels, capped.features)


@a_few
@given(seed=seeds)
def test_features_equal_a_naive_reference(capped, lifted, seed):
    transactions, labels = history(seed, rows=100)
    for replay in (capped, lifted):
        features = replay.run(transactions, labels)[0]
        assert_equal_to_the_reference(features, transactions, labels, replay.features)
    by_name = features.cat__category.groupby(transactions.set_index("transaction_id").cat_category)
    # Bytes 2 to 4 of the MD5. Stored models depend on these staying the same.
    assert by_name.agg(set).to_dict() == {"food": {0x506BE3}, "fuel": {0x4E4DB5}}


@a_few
@given(seed=seeds, cut=cuts)
def test_later_rows_and_labels_change_nothing_earlier(capped, seed, cut):
    transactions, labels = history(seed)
    features, edges, _ = capped.run(transactions, labels)
    earlier, earlier_edges, _ = capped.run(
        transactions[transactions.occurred_second <= cut], labels[labels.known_second < cut]
    )
    pd.testing.assert_frame_equal(earlier, features.loc[earlier.index], check_exact=True)
    assert earlier_edges == into(edges, earlier.index)


@a_few
@given(seed=seeds, cut=cuts)
def test_a_slice_in_any_order_equals_the_whole_history(capped, seed, cut):
    transactions, labels = history(seed)
    features, edges, _ = capped.run(transactions, labels)
    shuffled = (frame.sample(frac=1, random_state=seed) for frame in (transactions, labels))
    new, new_edges, _ = capped.run(*shuffled, new_from=cut)
    assert len(new) == (transactions.occurred_second >= cut).sum()
    pd.testing.assert_frame_equal(new, features.loc[new.index], check_exact=True)
    two_hops = {*new.index, *(source for source, *_ in into(edges, new.index))}
    assert into(new_edges, two_hops) == into(edges, two_hops)


@pytest.mark.parametrize(("seed", "length"), [(0, 3540), (1, DAY + 1)])
def test_a_refresh_that_folds_settled_history_gives_the_same_features(capped, seed, length):
    cut = 15 * DAY + 60
    transactions, labels = history(seed, rows=600)
    capped.run(transactions[transactions.occurred_second <= cut + length], labels, new_from=cut)
    declared = features_of(capped.settings, KEYS).values()
    # One of these keeps its whole pass from folding.
    folding = [f for f in declared if not re.search("__(previous|stddev)", f.term.sql)]
    for features in (declared, folding):
        folded = features_sql(features, "duckdb", (cut, cut + length))
        assert "as folded" in folded
        pd.testing.assert_frame_equal(
            capped.connection.sql(folded).df(),
            capped.connection.sql(features_sql(features, "duckdb")).df(),
            rtol=1e-6,
        )


@a_few
@given(seed=seeds)
def test_amendments_change_no_feature_and_no_edge(capped, seed):
    transactions, labels = history(seed)
    features, edges, _ = capped.run(transactions, labels)
    as_attempted = transactions.assign(
        final_amount=transactions.amount, final_status=transactions.status
    )
    before, edges_before, _ = capped.run(as_attempted, labels)
    pd.testing.assert_frame_equal(before, features, check_exact=True)
    assert edges_before == edges


@a_few
@given(seed=seeds, cut=cuts)
def test_a_status_is_history_for_later_rows_and_no_feature_of_its_own_row(capped, seed, cut):
    transactions, labels = history(seed)
    features = capped.run(transactions, labels)[0]
    second = transactions.occurred_second
    first = second[second >= cut - 5 * DAY].min()
    other = {"approved": "refund", "declined": "approved", "refund": "declined"}
    status = transactions.status.mask(second >= first, transactions.status.map(other))
    changed = capped.run(transactions.assign(status=status), labels)[0]
    so_far = transactions.transaction_id[second <= first]
    pd.testing.assert_frame_equal(changed.loc[so_far], features.loc[so_far], check_exact=True)
    assert not changed.seen__card__declines_habit.equals(features.seen__card__declines_habit)


def brute_force(transactions, nodes, tau):
    """Every pair that a relation's rule joins, the latest source first."""
    pairs = transactions.merge(transactions, how="cross", suffixes=("", "_later"))
    pairs = pairs.sort_values(["occurred_second", "transaction_id"], ascending=False)
    gap = pairs.occurred_second_later - pairs.occurred_second
    points = nodes.filter(like="row__pca_")
    apart = points.loc[pairs.transaction_id].values - points.loc[pairs.transaction_id_later].values
    rules = {
        "time": gap <= 60,
        "card": pairs.card_id == pairs.card_id_later,
        "merchant": pairs.merchant_id == pairs.merchant_id_later,
        "pca": np.linalg.norm(apart, axis=1) <= tau,
    }
    return {relation: pairs[rule & (gap > 0) & (gap <= REACH)] for relation, rule in rules.items()}


def as_edges(pairs, relation):
    return {(row.transaction_id, row.transaction_id_later, relation) for row in pairs.itertuples()}


@a_few
@given(seed=seeds)
def test_with_the_caps_lifted_edges_equal_a_brute_force_join(lifted, seed):
    transactions, labels = history(seed)
    _, edges, nodes = lifted.run(transactions, labels)
    for relation, pairs in brute_force(transactions, nodes, lifted.basis["tau"]).items():
        assert len(pairs)
        assert {edge for edge in edges if edge[2] == relation} == as_edges(pairs, relation)


@a_few
@given(seed=seeds)
def test_capped_edges_are_the_latest_few(capped, seed):
    transactions, labels = history(seed)
    _, edges, nodes = capped.run(transactions, labels)
    pairs = brute_force(transactions, nodes, capped.basis["tau"])
    for relation, cap in (("time", 2), ("card", 4), ("merchant", 4)):
        latest = pairs[relation].groupby("transaction_id_later").head(cap)
        assert {edge for edge in edges if edge[2] == relation} == as_edges(latest, relation)
    near = {edge for edge in edges if edge[2] == "pca"}
    assert near <= as_edges(pairs["pca"], "pca")
    assert max(Counter(target for _, target, _ in near).values()) == 2
