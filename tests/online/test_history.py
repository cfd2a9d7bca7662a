"""Payments, outcomes and labels that come one by one give what the SQL models give."""

import gc
import random
import weakref
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fraudhouse.features.catalogue import features_of
from fraudhouse.graph.batches import read_graph
from fraudhouse.graph.rows import Reach
from fraudhouse.online import neighbours, tallies, timeline
from fraudhouse.online.labels import HOUR, Label
from fraudhouse.settings import parse_settings
from fraudhouse.warehouse import Warehouse
from scripts.feature_sql import features_sql
from tests.features import drawn
from tests.features.replay import DAY, STATUSES, Replay, history
from tests.online.histories import history_of

KEYS = [("card_key", "amount"), ("merchant_key", "start_of_num_distance_km"), ("num_north",)]
ROLES = {"time": ["at"], "amount": "total", "entities": {"merchant": ["shop"]}, "label": "fraud"}


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    features = drawn.declarations(3) | {
        # Only DuckDB can compute the first, and the second has a built-in feature's measure.
        "late_jump": {"formula": "isodow(occurred_at) * jump"},
        "declines": {"aggregate": "count", "per": "card", "where": "status = 'declined'"},
    }
    return Replay(tmp_path_factory.mktemp("online"), {"pca_bins": 2}, features)


def payments_in(transactions):
    return transactions.astype(object).where(transactions.notna(), None).to_dict("records")


def played(replay, transactions, labels, coverage, draw):
    """A history that starts with some of the payments, and is told the rest in a shaken order."""
    payments = payments_in(transactions)
    payments.sort(key=lambda each: each["occurred_second"] + draw.choice([0, 0, 90, 9 * DAY]))
    first = payments[: draw.choice([0, 40, 90])]
    # Some have the wrong status until their outcome comes.
    guessed = [each | {"status": draw.choice([None, *STATUSES])} for each in payments]
    given = [Label(*row) for row in labels[list(Label._fields[:4])].itertuples(index=False)]
    draw.shuffle(given)
    early = [each for each in given[::2] if each[0] in {row["transaction_id"] for row in first}]
    found = history_of(replay.settings, guessed[: len(first)], early, replay.basis, coverage, KEYS)
    pending, start = [*payments, *given], len(first)
    while pending or start < len(payments):
        size = draw.choice([1, 1, 2, 12])
        # Its first payment comes twice, and the one before it again.
        found.add([*guessed[start : start + size], *guessed[max(start - 1, 0) : start + 1]])
        start += size
        draw.shuffle(pending)
        for news in pending[-40:]:
            is_label = isinstance(news, Label)
            number = found.payments.number_of(news[0] if is_label else news["transaction_id"])
            if number is not None:
                pending.remove(news)
                if is_label:
                    found.add_label(number, news)
                else:
                    found.set_status(number, news["status"])
        # Asking makes summaries, which later news must not leave stale.
        found.features.of(
            [found.payments.row(draw.randrange(len(found.payments))) for _ in range(4)]
        )
    return found


def work_tables(replay):
    for name, model in {"nodes": "fh_nodes", "node_edges": "fh_node_edges"}.items():
        replay.connection.execute(f"create view {name} as from {model}")
    tables = SimpleNamespace(connection=replay.connection, settings=replay.settings)
    tables.query = lambda sql, **given: Warehouse.query(tables, sql, **given)
    return tables


def assert_same_graph(graph, expected):
    """Nodes may be numbered differently, so each is reached from its target."""
    assert (graph.columns, graph.relations) == (expected.columns, expected.relations)
    np.testing.assert_array_equal(graph.slot_relation, expected.slot_relation)
    nodes, wanted = graph.targets, expected.targets
    for _ in range(3):
        np.testing.assert_array_equal(nodes >= 0, wanted >= 0)
        nodes, wanted = nodes[nodes >= 0], wanted[wanted >= 0]
        for part in ("second", "label_seconds"):
            np.testing.assert_array_equal(
                getattr(graph, part)[nodes], getattr(expected, part)[wanted]
            )
        np.testing.assert_allclose(graph.features[nodes], expected.features[wanted], atol=1e-6)
        nodes, wanted = graph.neighbours[nodes], expected.neighbours[wanted]


@pytest.mark.parametrize(("seed", "leaf_events"), [(0, 2), (1, 5)])
def test_any_order_of_arrival_gives_the_features_and_graph_of_a_build(
    replay, monkeypatch, seed, leaf_events
):
    monkeypatch.setattr(timeline, "LEAF_EVENTS", leaf_events)
    for module in (tallies, neighbours):
        monkeypatch.setattr(module, "_SPARE_ROWS", 20)
    transactions, labels = history(seed)
    transactions["occurred_at"] = pd.to_datetime(transactions.occurred_second, unit="s")
    # Precedence 0 is silence's own, and a source has one word on a payment in each second.
    labels = labels.assign(precedence=labels.precedence + 1).drop_duplicates(
        ["transaction_id", "known_second", "precedence"]
    )
    hours = transactions.occurred_second // HOUR
    coverage = {hour: hour * HOUR + 3 * DAY for hour in hours if hour % 5}
    silent = transactions[(transactions.status == "approved") & hours.isin(coverage)]
    silence = silent[["transaction_id"]].assign(
        is_fraud=False, known_second=hours.map(coverage.get).astype("Int64"), precedence=0
    )
    expected, _, _ = replay.run(transactions, pd.concat([labels, silence]))
    declared = features_of(replay.settings, KEYS)
    sql = features_sql((declared[name] for name in declared if name not in expected), "duckdb")
    of_keys = replay.connection.sql(f"from ({sql}) join fh_window using (node)").df()
    expected = expected.join(of_keys.set_index("transaction_id").filter(like="same__"))

    found = played(replay, transactions, labels, coverage, random.Random(seed))
    numbers = [found.payments.number_of(name) for name in expected.index]
    assert len(found.payments) == len(expected)
    values = found.features.of([found.payments.row(number) for number in numbers])
    pd.testing.assert_frame_equal(
        pd.DataFrame(values, expected.index, found.features.columns),
        expected.astype(float),
        check_like=True,
        rtol=1e-6,
        atol=1e-9,
    )

    ids = replay.connection.sql("select transaction_id from fh_window order by node").fetchall()
    numbers = np.array([found.payments.number_of(name) for (name,) in ids])
    tables, nodes = work_tables(replay), np.arange(1, len(ids) + 1)
    for reach, chosen in [
        (Reach.ALL, slice(None)),
        (Reach.NEAREST, slice(None, None, 13)),
        (Reach.NEAREST, slice(0, 1)),
    ]:
        graph = found.neighbours.graph(numbers[chosen], reach)
        assert_same_graph(graph, read_graph(tables, nodes[chosen], reach))


def at_one_merchant(count, seconds_apart):
    return [
        {"transaction_id": f"t{n}", "occurred_second": n * seconds_apart, "merchant_id": "m"}
        for n in range(count)
    ]


def test_a_payment_reads_a_small_part_of_a_busy_merchants_history(monkeypatch):
    payments = at_one_merchant(60_000, 80)
    found = history_of(parse_settings(ROLES), payments[:-1], [])
    read, between = [], tallies.Tallies.between
    monkeypatch.setattr(
        tallies.Tallies,
        "between",
        lambda self, events, cuts: read.append(len(events)) or between(self, events, cuts),
    )
    (values,) = found.features.of([found.payments.row(*found.add(payments[-1:]))])
    assert values[found.features.columns.index("seen__merchant__count_habit")] == 59_999
    assert 0 < sum(read) < 8 * timeline.LEAF_EVENTS


def test_a_lifted_cap_links_a_payment_to_all_within_reach():
    settings = parse_settings(ROLES | {"graph": {"entity_neighbours": 10**6}})
    found = history_of(settings, at_one_merchant(50, DAY), [])
    graph = found.neighbours.graph(np.array([49]), Reach.NEAREST)
    sources = graph.neighbours[graph.targets[0], graph.slot_relation == 2]
    assert list(graph.second[sources[sources >= 0]] // DAY) == list(range(48, 18, -1))


def test_a_replaced_history_is_freed_at_once():
    """A server holds two while it takes up a build. A cycle would make that three."""
    last = {"last": {"aggregate": "previous", "of": "amount", "per": "merchant"}}
    found = history_of(parse_settings(ROLES | {"features": last}), at_one_merchant(5, 1), [])
    events = found.features._of_payments, found.features._of_labels
    parts = [weakref.ref(each) for each in (found.payments, *(e._tallies.peaks for e in events))]
    gc.disable()
    try:
        del found, events
        assert [part() for part in parts] == [None] * 3
    finally:
        gc.enable()
