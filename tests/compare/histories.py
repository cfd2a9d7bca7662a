"""The tables that evaluation reads, filled directly, so that a test needs no dbt build."""

import json

import duckdb
import numpy as np
import pandas as pd

from fraudhouse.warehouse import Warehouse

DAY = 86_400
#: 2024-01-01.
START = 19_723 * DAY
ROLES = {"time": ["at"], "label": "y", "entities": {"card": ["pan"]}, "label_delay_days": 7}


def history(days=70, per_day=60, seed=0):
    """`num__signal` tells a little about the label, and `known__label` tells it all."""
    random, count = np.random.default_rng(seed), days * per_day
    is_fraud = random.random(count) < 0.06
    return pd.DataFrame(
        {
            "node": np.arange(count, dtype=np.int32),
            "occurred_second": START + np.arange(count) * (DAY // per_day),
            "card": random.integers(400, size=count),
            "row_hash": random.integers(2**62, size=count),
            "amount": random.lognormal(3, 1, count),
            "incumbent": 100 * (random.standard_normal(count) + is_fraud),
            "is_fraud": is_fraud,
            "num__signal": random.standard_normal(count) + 2.5 * is_fraud,
            "known__label": is_fraud.astype(float),
        }
    )


def warehouse_of(rows, folder, run_id=1, request=None, champion="naive_bayes", **given):
    settings = ROLES | given
    session = duckdb.connect()
    session.register("given", rows)
    session.execute(
        "create table run as select ? run_id, '' invocation_id, ? settings, ? request,"
        " ? project_dir",
        [run_id, json.dumps(settings), json.dumps(request or {}), str(folder)],
    )
    session.execute(
        f"""
        create table champion as select '{champion}' as method;
        create table plan as select []::varchar[] as left_out;
        create table run_keys as select '[]' as training, '[]' as evaluation;
        create table window_rows as from given;
        create table clock as select max(occurred_second) as now_second from given;
        create table features as select node, columns('__')::float from given;
        create table training_rows as select
            *,
            occurred_second::double as position,
            row_hash % 1000003 / 1000003 as lot,
            occurred_second + {settings["label_delay_days"] * DAY} as known_second,
            null::bigint as superseded_second,
            null::boolean as was_fraud
        from given
        """
    )
    return Warehouse(session)
