"""This run's slice of history, read as examples to learn from and rows to score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fraudhouse.errors import FraudhouseError
from fraudhouse.features.catalogue import features_of
from fraudhouse.features.keys import Key, key_behind
from fraudhouse.graph.batches import read_features, read_graph
from fraudhouse.graph.rows import Reach, Rows
from fraudhouse.learning.columns import without_columns
from fraudhouse.learning.examples import Examples, class_limits
from fraudhouse.warehouse import Warehouse

#: The most examples that training chooses its sample and its threshold from.
EXAMPLE_LIMIT = 2_000_000
#: Feature values in one batch: 100 MB.
BATCH_VALUES = 25_000_000


class Window:
    def __init__(
        self,
        warehouse: Warehouse,
        use_label_features: bool = True,
        left_out: Sequence[str] = (),
        keys: tuple[Key, ...] | None = None,
    ) -> None:
        #: Stored columns whose features are not read.
        self.left_out = tuple(left_out)
        #: The found keys whose features are read. None reads all, for a model to pick its own from.
        self.keys = keys
        self.warehouse = warehouse
        self.settings = warehouse.settings
        self.use_label_features = use_label_features
        self.has_time = bool(self.settings.time)
        self.delay_seconds = self.settings.label_delay_seconds
        self.now: int = warehouse.rows("select now_second from clock")[0]["now_second"]

    def mature(self, known_at: int | None = None, limit: int | None = EXAMPLE_LIMIT) -> Examples:
        """What could be trained on at a moment (default: now), with the labels known then."""
        moment = self.now if known_at is None else known_at
        return self.labelled(self.is_mature(moment), moment, limit)

    def is_mature(self, moment: int | None = None) -> str:
        """A condition on `fh_training_rows`: old enough at a moment for its label to be trusted."""
        return f"occurred_second <= {(self.now if moment is None else moment) - self.delay_seconds}"

    def unlabelled(self, where: str = "true", limit: int | None = EXAMPLE_LIMIT) -> Examples:
        """Rows of the training period, with a label or without, as if they were all genuine."""
        chosen = f"from training_rows where was_fraud is null and ({where})"
        return self._examples(chosen, "false", limit)

    def labelled(self, where: str, known_at: int | None, limit: int | None = None) -> Examples:
        """Rows of `fh_training_rows`, with the label known at a moment, or else the final one."""
        label_holds = (
            "superseded_second is null"
            if known_at is None
            else f"known_second <= {known_at} and coalesce(superseded_second > {known_at}, true)"
        )
        chosen = f"from training_rows where ({where}) and {label_holds}"
        return self._examples(chosen, "is_fraud", limit)

    def _examples(self, chosen: str, is_fraud: str, limit: int | None) -> Examples:
        share = "1"
        if limit is not None:
            (counts,) = self.warehouse.rows(
                f"select count(*) as total, count(case when {is_fraud} then 1 end) as frauds"
                f" {chosen}"
            )
            total, frauds = counts["total"], counts["frauds"]
            kept_genuine, kept_frauds = class_limits(total, frauds, limit)
            share = (
                f"case when {is_fraud} then {kept_frauds / max(frauds, 1):e}"
                f" else {kept_genuine / max(total - frauds, 1):e} end"
            )
        table = self.warehouse.query(
            f"select node, cast({is_fraud} as tinyint) as label,"
            f" cast(1 / {share} as float) as weight,"
            " position, lot, occurred_second as second, amount, card, row_hash, incumbent"
            f" {chosen} and lot < {share} order by node"
        )
        return Examples(**{name: table[name].to_numpy() for name in table.column_names})

    def rows(self, nodes: np.ndarray, reach: Reach) -> Rows:
        """Rows to score. `nodes` are in rising order."""
        columns, features = read_features(self.warehouse, nodes)
        graph = None if reach is Reach.NONE else read_graph(self.warehouse, nodes, reach)
        graph = graph and graph.select(without_columns(graph.columns, self.left_out, self.settings))
        rows = Rows(columns, features, np.full(len(nodes), np.inf), graph)
        own = self._of_own_keys(columns)
        rows = rows.select(without_columns(own, self.left_out, self.settings))
        return rows if self.use_label_features else rows.without_label_features()

    def _of_own_keys(self, columns: Sequence[str]) -> Sequence[str]:
        """A run also computes the champion's keys, which a new model must not come to need."""
        if self.keys is None:
            return columns
        own = features_of(self.settings, self.keys)
        return [name for name in columns if name in own or not key_behind(name, self.settings)]

    def training_rows(self, examples: Examples, reach: Reach) -> Rows:
        rows = self.rows(examples.node, reach)
        return replace(
            rows, position=examples.position, label=examples.label, weight=examples.weight
        )

    def batches(self, nodes: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(nodes), self.batch_rows):
            yield nodes[start : start + self.batch_rows]

    @cached_property
    def batch_rows(self) -> int:
        width = self.warehouse.query("select * from features limit 0").num_columns - 1
        if not width:
            raise FraudhouseError(
                "There is nothing to learn from. Name an `amount`, a `time`, or some `numeric`"
                " or `categorical` columns in dbt_project.yml."
            )
        return BATCH_VALUES // max(width, 50)
