"""Reads a project's file into one frame, in time order, with the roles as column names."""

import hashlib

import numpy as np
import pandas as pd

from fraudhouse.settings import Settings

DAY = 86_400


def read_payments(settings: Settings) -> pd.DataFrame:
    """A row's place in the result is its node."""
    roles = [settings.id, *settings.time, settings.amount, settings.label]
    roles += [*settings.numeric, *settings.categorical]
    roles += [column for columns in settings.entities.values() for column in columns]
    if settings.expressions:
        roles = [name for name in roles if name not in settings.expressions]
        roles += ["dob", "lat", "long", "merch_lat", "merch_long"]
    file = pd.read_parquet(settings.transactions.path, columns=roles)
    file = file.sort_values(settings.time, ignore_index=True)
    (time,) = (file[name] for name in settings.time)
    if settings.expressions:
        file = file.assign(**_sparkov_expressions(file, time))
    return pd.DataFrame(
        {
            "id": file[settings.id],
            "second": time.dt.as_unit("s").astype("int64"),
            "amount": file[settings.amount].round(4),
            "spend": file[settings.amount].round(4).clip(lower=0),
            "is_fraud": file[settings.label].astype(bool),
            **{name: file.groupby(columns).ngroup() for name, columns in settings.entities.items()},
            **{f"num_{name}": file[name].astype("float32") for name in settings.numeric},
            **{f"cat_{name}": _codes(file[name]) for name in settings.categorical},
        }
    )


def _sparkov_expressions(file: pd.DataFrame, time: pd.Series) -> dict[str, pd.Series]:
    born = pd.to_datetime(file["dob"])
    before_birthday = time.dt.month * 100 + time.dt.day < born.dt.month * 100 + born.dt.day
    north = np.radians(file["merch_lat"] - file["lat"])
    east = np.radians(file["merch_long"] - file["long"]) * np.cos(np.radians(file["lat"]))
    return {
        "age": time.dt.year - born.dt.year - before_birthday,
        "distance_km": 6371 * np.hypot(north, east),
    }


def _codes(categories: pd.Series) -> np.ndarray:
    """The numbers that fraudhouse gives the same categories, so that features can be compared."""
    places, distinct = categories.factorize()
    codes = [int(hashlib.md5(name.encode()).hexdigest()[2:8], 16) for name in distinct]
    return np.array(codes)[places]
