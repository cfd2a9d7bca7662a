"""The search for keys, on payments whose person is hidden in two ordinary columns."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from fraudhouse.compare.protocols import untested
from fraudhouse.features.catalogue import features_of
from fraudhouse.features.keys import keys_from
from fraudhouse.graph.rows import Reach
from fraudhouse.learning.keys import search
from fraudhouse.learning.keys.evidence import Timeline
from fraudhouse.learning.keys.parts import hashed, looks_like_a_code
from fraudhouse.learning.keys.search import Sample, find_keys
from fraudhouse.learning.keys.step import plan_keys
from fraudhouse.learning.model import Model
from fraudhouse.learning.window import Window
from fraudhouse.settings import parse_settings
from tests.compare.histories import DAY, START, warehouse_of
from tests.projects import Project

DAYS, DELAY_DAYS = 80, 3
NUMBERS = ["bank", "account_days", "items"]
PERSON = {"num_bank", "start_of_num_account_days"}
ROLES = {"amount": "amount", "numeric": NUMBERS, "label_delay_days": DELAY_DAYS, "entities": {}}


def payments(seed=0, rows=10_000, people=900):
    """A person has a bank and an opening day. Most payments of one in eight people are fraud."""
    random = np.random.default_rng(seed)
    bank = random.choice(random.permutation(900)[:40], people, p=random.dirichlet([0.7] * 40))
    opened = -random.integers(1, 60, people)
    second, person = (
        np.sort(random.integers(0, DAYS * DAY, rows)),
        random.integers(people, size=rows),
    )
    return pd.DataFrame(
        {
            "second": START + second,
            "amount": random.lognormal(3, 1, rows).round(2),
            "bank": bank[person],
            "account_days": second // DAY - opened[person],
            "items": random.poisson(2, rows),
            "is_fraud": (person < people // 8) & (random.random(rows) < 0.9),
        }
    )


def keys_in(rows):
    columns = {"amount": rows.amount.values} | {f"num_{n}": rows[n].values * 1.0 for n in NUMBERS}
    second, label = rows.second.values, rows.is_fraud.values.astype(np.int8)
    return find_keys(Sample(second, second + DELAY_DAYS * DAY, label, columns), 60 * DAY)


def warehouse_with(rows, folder, request=None, champions_keys=None, **more):
    random = np.random.default_rng(0)
    rows = rows.rename(columns={"second": "occurred_second"} | {n: f"num_{n}" for n in NUMBERS})
    rows = rows.assign(
        node=np.arange(len(rows), dtype=np.int32),
        row_hash=random.integers(2**62, size=len(rows)),
        **{"card": -1, "card_key": 1, "incumbent": 0.0, "row__amount": rows.amount, **more},
    )
    roles = ROLES | {"entities": {"card": ["pan"]}}
    warehouse = warehouse_of(rows, folder, request=request, **roles)
    warehouse.connection.execute(
        f"""
        create or replace table plan as select 'labelled' as training, 0 as training_from_second,
            []::text[] as left_out, 1 as champion_version,
            {champions_keys is not None} as champion_can_serve;
        create table stored_models as
        select 1 as model_version, '{json.dumps(champions_keys)}' as key_parts
        """
    )
    return warehouse


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, n) for n in (9, 4, 1, 2)]), min_size=1, max_size=20))
def test_a_label_counts_after_its_second_and_through_the_lookback(rows):
    second, wait, label, key = np.array(sorted(rows)).T
    age = second[:, None] - (second + wait)
    counts = (key[:, None] == key) & (age > 0) & (age <= 3)
    frauds, genuine = Timeline(second, second + wait, label, 3).counts(hashed(key))
    assert frauds.tolist() == (counts @ label).tolist()
    assert genuine.tolist() == (counts @ (1 - label)).tolist()


def test_a_code_is_told_from_a_quantity():
    rows, random = payments(), np.random.default_rng(0)
    assert looks_like_a_code(rows.bank.values)
    quantities = [rows.account_days, rows.amount, random.geometric(0.05, 9999), rows["items"]]
    assert not any(looks_like_a_code(np.asarray(each)) for each in [*quantities, [np.nan]])


@pytest.mark.parametrize("seed", [1, 2])
def test_the_person_is_found_and_nothing_is_found_in_noise(seed):
    rows = payments(seed)
    assert set(keys_in(rows)[0]) == PERSON
    assert keys_in(rows.assign(is_fraud=rows.is_fraud.sample(frac=1, random_state=0).values)) == ()


def test_a_key_that_has_stopped_helping_is_not_kept():
    rows = payments()
    late = rows.second > START + 0.75 * DAYS * DAY
    rows.loc[late, "is_fraud"] = rows.is_fraud[late].sample(frac=1, random_state=0).values
    assert keys_in(rows) == ()


@pytest.mark.parametrize("protocol", ["backtest", "handbook", "holdout"])
def test_the_search_sees_no_label_that_was_unknown_at_the_first_cut(
    protocol, tmp_path, monkeypatch
):
    seen = []
    monkeypatch.setattr(
        search, "find_keys", lambda sample, *_: seen.append(sample) or (("amount",),)
    )
    rows = payments(rows=16_000)
    warehouse = warehouse_with(rows, tmp_path, {"evaluate": {"protocol": protocol, "cuts": 1}})
    (planned,) = plan_keys(warehouse, untested).to_pylist()
    mature = rows.second[rows.second <= rows.second.max() - DELAY_DAYS * DAY]
    cuts = [mature.quantile(0.8, "higher"), START + (DAYS - 28) * DAY]
    assert len(seen) == (2 if protocol == "handbook" else 1)
    assert all(sample.known_second.max() <= cut for sample, cut in zip(seen, cuts, strict=False))
    assert (planned["evaluation"] == "[]") == (protocol == "holdout")


def test_the_champions_keys_are_computed_but_not_learned_from(tmp_path):
    old, new = ("num_bank", "num_items"), ("num_bank", "amount")
    names = [f"seen__same__{'__'.join(key)}__since_last" for key in (old, new)]
    few = payments(rows=1000)
    warehouse = warehouse_with(few, tmp_path, champions_keys=[old], **dict.fromkeys(names, 1.0))
    (planned,) = plan_keys(warehouse, untested).to_pylist()
    assert planned["training"] == "[]" and names[0] in planned["feature_plan"]
    rows = Window(warehouse, keys=(new,)).rows(np.arange(5), Reach.NONE)
    assert rows.columns == ("row__amount", names[1])


def test_a_model_keeps_its_keys_shows_them_and_scores_new_rows_by_them(tmp_path):
    rows = payments().reset_index(names="id")
    roles = {"id": "id", "time": ["second"], "time_unit": "seconds", "categorical": []}
    project = Project.create(tmp_path, **ROLES, **roles, method="xgboost")
    project.add("first", pa.Table.from_pandas(rows[:-300]))
    project.build().add("second", pa.Table.from_pandas(rows[-300:], preserve_index=False))
    project.build()

    (stored,) = project.work("select model, key_parts from fh_models").itertuples()
    model = Model.from_bytes(bytes(stored.model))
    assert set(model.keys[0]) == PERSON and model.keys == keys_from(json.loads(stored.key_parts))
    words = "the same bank and date less account_days days"
    assert words in project.published("from model_versions").found_keys[0]
    features = project.published("from features order by importance desc")
    declared = features_of(parse_settings(project.settings), model.keys)
    assert set(features.feature) == set(declared) and words in features.description[0]

    live = project.published("from scored_transactions where score_kind = 'live'")
    is_fraud = rows.is_fraud[live.transaction_id.astype(int)].values
    assert len(live) == 300 and is_fraud.mean() < 0.2
    assert average_precision_score(is_fraud, live.fraud_probability) > 0.7
    reasons = project.published("from alert_reasons where reason_rank = 1")
    assert reasons.reason.str.contains("with the same bank").mean() > 0.8
