"""XGBoost and CatBoost, as detectors by themselves and as the hybrid's meta-learner."""

import copy
import json
from abc import abstractmethod
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from fraudhouse.detectors.base import Detector, Scores
from fraudhouse.detectors.encoding import Encoder
from fraudhouse.graph.rows import OWN_KINDS, Rows, kind_of, thinned_classes

#: The loss on later rows turns up long before their ranking stops improving.
FEWEST_ROUNDS = 200
PATIENCE = 30
#: A tree that is shown fewer cannot find how the columns of a narrow table interact.
FEWEST_COLUMNS = 12
BINNING_ROWS = 8_000
#: How much likelier than others a tree is to be shown one of the key columns.
KEY_ODDS = 6.0


@dataclass(frozen=True)
class Trees:
    """The settings that both boosters share."""

    rounds: int = 500
    depth: int = 5
    rate: float = 0.1
    column_share: float = 0.2
    l2: float = 5.0
    #: The least hessian of a leaf, in XGBoost.
    leaf_weight: float = 1.0
    #: Whether frauds are weighted up to the total of the genuine rows.
    balanced: bool = False


PAPER_TREES = Trees(rounds=200, depth=6, column_share=1.0, l2=1.0, leaf_weight=1.0, balanced=True)


class BoosterDetector(Detector):
    """Validation rows choose the number of trees; `extend` grows that many on other rows."""

    library: ClassVar[str]
    refit_keeps_scale = True
    wants_hard_rows = True

    @abstractmethod
    def _grow(self, features: np.ndarray, label: np.ndarray, stopping: Any) -> int:
        """Trains `booster_` and returns its number of trees. `stopping` is (features, label)."""

    @abstractmethod
    def _margin(self, features: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _shap(self, features: np.ndarray, exact: bool) -> np.ndarray: ...

    def import_libraries(self) -> None:
        """SciPy looks into torch as it loads, and fails while another thread is importing that."""
        import_module(self.library)
        if self.settings.tuning_seconds:
            import_module("torch")

    def fit(self, train: Rows, validation: Rows) -> Self:
        trees = PAPER_TREES if self.settings.paper_settings else Trees()
        trees = replace(trees, rounds=self.scaled(trees.rounds))
        if self.settings.tuning_seconds:
            from fraudhouse.detectors.tuning import tune

            trees = tune(self, trees, train, validation)
        return self.fit_trees(trees, train, validation)

    def fit_trees(self, trees: Trees, train: Rows, validation: Rows | None) -> Self:
        self.trees_ = trees
        self.encoder_ = Encoder.fit(train.columns, train.features)
        stopping = None if validation is None else (self._encode(validation), validation.label)
        self.trees_ = replace(trees, rounds=self._grow(self._encode(train), train.label, stopping))
        return self

    def refit(self, rows: Rows) -> Self:
        """Half as many trees in steps twice as long, since it only scores the past."""
        brief = replace(self.trees_, rounds=-(-self.trees_.rounds // 2), rate=2 * self.trees_.rate)
        return copy.copy(self).fit_trees(brief, rows, None)

    def extend(self, rows: Rows) -> Self:
        return copy.copy(self).fit_trees(self.trees_, rows, None)

    def score(self, rows: Rows) -> Scores:
        return Scores(self._margin(self._encode(rows)))

    def contributions(self, rows: Rows, exact: bool = True) -> Rows:
        """The booster's own SHAP values, in place of the features that it uses."""
        shap = self._shap(self._encode(rows), exact)[:, :-1]
        return replace(rows, columns=tuple(self.encoder_.columns), features=shap)

    def _encode(self, rows: Rows) -> np.ndarray:
        return self.encoder_.for_trees(rows.select(self.encoder_.columns).features)

    def _fewest_rounds(self) -> int:
        return min(self.scaled(FEWEST_ROUNDS), self.trees_.rounds)

    def _column_share(self) -> float:
        return min(1, max(self.trees_.column_share, FEWEST_COLUMNS / len(self.encoder_.columns)))

    def _fraud_weight(self, label: np.ndarray) -> float:
        return float((label == 0).sum() / max(label.sum(), 1)) if self.trees_.balanced else 1.0

    def save(self, folder: Path) -> None:
        self.encoder_.save(folder / "encoder.json")
        (folder / "trees.json").write_text(json.dumps(asdict(self.trees_)))

    def load(self, folder: Path) -> Self:
        self.encoder_ = Encoder.load(folder / "encoder.json")
        self.trees_ = Trees(**json.loads((folder / "trees.json").read_text()))
        return self


class XGBoostDetector(BoosterDetector):
    library = "xgboost"

    def _grow(self, features: np.ndarray, label: np.ndarray, stopping: Any) -> int:
        import xgboost

        trees = self.trees_
        parameters = {
            "objective": "binary:logistic",
            "max_depth": trees.depth,
            "eta": trees.rate,
            "colsample_bytree": self._column_share(),
            "lambda": trees.l2,
            "min_child_weight": trees.leaf_weight,
            "scale_pos_weight": self._fraud_weight(label),
            "seed": self.settings.seed,
        }
        # Finding the bins on every row would take as long as growing a hundred trees.
        bins = xgboost.QuantileDMatrix(features[thinned_classes(label, BINNING_ROWS)])
        data = xgboost.QuantileDMatrix(features, label, ref=bins, feature_weights=self._odds())
        sure = trees.rounds if stopping is None else self._fewest_rounds()
        self.booster_ = xgboost.train(parameters, data, sure)
        if sure < trees.rounds:
            self.booster_ = xgboost.train(
                parameters,
                data,
                trees.rounds - sure,
                evals=[(xgboost.QuantileDMatrix(*stopping, ref=data), "validation")],
                callbacks=[xgboost.callback.EarlyStopping(rounds=PATIENCE, save_best=True)],
                verbose_eval=False,
                xgb_model=self.booster_,
            )
        return self.booster_.num_boosted_rounds()

    def _odds(self) -> np.ndarray:
        """Most features mean more beside the amount, the hour and the first category."""
        columns = self.encoder_.columns
        category = [column for column in columns if kind_of(column) == "cat"][:1]
        return np.where(np.isin(columns, ["row__amount", "row__hour", *category]), KEY_ODDS, 1.0)

    def _margin(self, features: np.ndarray) -> np.ndarray:
        return self.booster_.inplace_predict(features, predict_type="margin")

    def _shap(self, features: np.ndarray, exact: bool) -> np.ndarray:
        import xgboost

        data = xgboost.DMatrix(features)
        return self.booster_.predict(data, pred_contribs=True, approx_contribs=not exact)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.booster_.save_model(folder / "booster.ubj")

    def load(self, folder: Path) -> Self:
        import xgboost

        self.booster_ = xgboost.Booster(model_file=folder / "booster.ubj")
        return super().load(folder)


class PlainXGBoost(XGBoostDetector):
    """XGBoost on the row's own columns, with no history: what every build is compared with."""

    # Hard rows are picked by a model that reads history, which this baseline must not gain from.
    wants_hard_rows = False

    def fit_trees(self, trees: Trees, train: Rows, validation: Rows | None) -> Self:
        own = [column for column in train.columns if kind_of(column) in OWN_KINDS]
        return super().fit_trees(trees, train.select(own), validation)


class CatBoostDetector(BoosterDetector):
    library = "catboost"

    def _grow(self, features: np.ndarray, label: np.ndarray, stopping: Any) -> int:
        from catboost import CatBoostClassifier

        trees = self.trees_
        self.booster_ = CatBoostClassifier(
            iterations=trees.rounds,
            depth=trees.depth,
            learning_rate=trees.rate,
            rsm=self._column_share(),
            l2_leaf_reg=trees.l2,
            scale_pos_weight=self._fraud_weight(label),
            border_count=128,
            random_seed=self.settings.seed,
            allow_writing_files=False,
            verbose=False,
            best_model_min_trees=self._fewest_rounds(),
            early_stopping_rounds=stopping and self._fewest_rounds(),
        ).fit(features, label, eval_set=stopping)
        return self.booster_.tree_count_

    def _margin(self, features: np.ndarray) -> np.ndarray:
        return self.booster_.predict(features, prediction_type="RawFormulaVal")

    def _shap(self, features: np.ndarray, exact: bool) -> np.ndarray:
        from catboost import Pool

        way = "Regular" if exact else "Approximate"
        return self.booster_.get_feature_importance(
            Pool(features), "ShapValues", shap_calc_type=way
        )

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.booster_.save_model(str(folder / "booster.cbm"))

    def load(self, folder: Path) -> Self:
        from catboost import CatBoostClassifier

        self.booster_ = CatBoostClassifier().load_model(str(folder / "booster.cbm"))
        return super().load(folder)
