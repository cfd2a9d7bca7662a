"""Rolling windows over each key's earlier seconds, in pandas and in Polars."""

import pandas as pd


class PandasWindows:
    """Sorts the rows once for all the windows of one key."""

    def __init__(self, rows: pd.DataFrame, keys: list[str], columns: list[str]):
        rows = rows[[*keys, "second", *columns]].sort_values([*keys, "second"])
        self.index = rows.index
        times = pd.to_datetime(rows["second"], unit="s").rename("time")
        self.groups = rows.set_index(times).groupby(keys)

    def earlier(self, seconds: int, **columns_by_function: list[str]) -> pd.DataFrame:
        """`earlier(3600, sum=["spend"])` has the column `sum_spend`, NaN with no earlier value."""
        results = {}
        for function, columns in columns_by_function.items():
            rolled = self.groups[columns].rolling(f"{seconds}s", closed="left").agg(function)
            results |= {f"{function}_{name}": rolled[name].to_numpy() for name in columns}
        return pd.DataFrame(results, self.index).sort_index()


class PolarsWindows:
    def __init__(self, rows: pd.DataFrame, keys: list[str], columns: list[str]):
        import polars as pl

        frame = pl.from_pandas(rows[[*keys, "second", *columns]]).with_row_index()
        self.frame, self.keys = frame.sort([*keys, "second"]), keys
        self.unsorted = self.frame["index"].arg_sort()

    def earlier(self, seconds: int, **columns_by_function: list[str]) -> pd.DataFrame:
        import polars as pl

        rolled = self.frame.select(
            getattr(pl.col(columns), f"rolling_{function}_by")(
                "second", f"{seconds}i", closed="left", min_samples=1
            )
            .over(self.keys)
            .name.prefix(f"{function}_")
            for function, columns in columns_by_function.items()
        )
        return rolled[self.unsorted].to_pandas()
