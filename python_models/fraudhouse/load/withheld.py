"""Which of the columns that the settings name hold secrets, and are therefore stored empty."""

from collections.abc import Collection, Mapping
from functools import lru_cache

import pyarrow as pa

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.layouts import Layout
from fraudhouse.load.secrets import is_named_like_a_secret, is_only_answers, plain_secret
from fraudhouse.load.texts import as_text

#: Fewer values than this are not taken for their whole column. They are masked one by one.
_FEWEST_VALUES = 20
_SAMPLE = 200
#: Rows must be told apart by these, so a secret in them is hashed with the key.
HASHED = ("id", "alert", "card")


def secret_in(name: str, values: pa.Array) -> str | None:
    """What a column of one batch plainly holds."""
    if values.null_count == len(values):
        return None
    if is_named_like_a_secret(name):
        return plain_secret(name, values.unique() if values.type == pa.string() else values)
    if values.type != pa.string() or len(values) - values.null_count < _FEWEST_VALUES:
        return None
    sample = values[:: len(values) // _SAMPLE + 1].drop_null()
    is_long = len(sample) >= _FEWEST_VALUES and max(map(len, sample.to_pylist())) >= 16
    return plain_secret(name, sample) if is_long else None


class Withheld:
    """The secret columns of one source. A verdict lasts, as a later batch may be too small."""

    def __init__(self, earlier: Mapping[str, str]) -> None:
        #: Each secret column, with what it holds.
        self.secrets = dict(earlier)
        #: The columns that are named like a secret, but whose values are neither that nor answers.
        self.cleared: set[str] = set()

    def judge(self, name: str, values: pa.Array) -> str | None:
        if secret := secret_in(name, values):
            self.secrets[name] = secret
        elif is_named_like_a_secret(name) and not is_only_answers(values):
            self.cleared.add(name)
        # One file with shifted columns must not cost a check's results for good.
        elif name in self.secrets and values.null_count < len(values) and is_only_answers(values):
            del self.secrets[name]
        return self.secrets.get(name)

    def judge_result(self, name: str, values: pa.Array, inputs: list[str]) -> str | None:
        """An expression may test a secret, as `cvv is null` does, but not pass any of it on."""
        read = next(filter(None, map(self.secrets.get, inputs)), None)
        if read and not is_only_answers(values):
            self.secrets[name] = read
            return read
        return self.judge(name, values)

    def notices(self, layout: Layout) -> list[str]:
        """A line for each secret that has a role. An id or a card is hashed instead."""
        fields = [field for field in layout.fields if not field.name.startswith("former_")]
        hashed = (*HASHED, "last_four")
        fates = {name: field.kind in hashed for field in fields for name in field.columns}
        return [
            f"The column {name} of {layout.source} holds {self.secrets[name]}, which is never"
            + (
                " stored. Only a keyed hash of it is kept."
                if is_hashed
                else " stored. It is left empty. Take it out of the settings."
            )
            for name, is_hashed in fates.items()
            if name in self.secrets
        ]


class SettledWithheld(Withheld):
    """Learns nothing. Where the files have left a doubt, each value is judged by itself."""

    def __init__(self, earlier: Mapping[str, str], cleared: Collection[str]) -> None:
        super().__init__(earlier)
        self.cleared = set(cleared)

    def judge(self, name: str, values: pa.Array) -> str | None:
        if name in self.secrets or name in self.cleared or not is_named_like_a_secret(name):
            return self.secrets.get(name)
        found = (_secret_alone(name, value) for value in as_text(values).to_pylist())
        return _of_one_row(next(filter(None, found), None), values)

    def judge_result(self, name: str, values: pa.Array, inputs: list[str]) -> str | None:
        read = next(filter(None, map(self.secrets.get, inputs)), None)
        if read and name not in self.secrets and not is_only_answers(values):
            return _of_one_row(read, values)
        return self.judge(name, values)


@lru_cache(256)
def _secret_alone(name: str, value: str | None) -> str | None:
    return secret_in(name, pa.array([value], pa.string()))


def _of_one_row(secret: str | None, values: pa.Array) -> str | None:
    if secret and len(values) > 1:
        raise FraudhouseError("One row's secret must not empty the column of the others.")
    return secret
