"""Every method by name. A method's module, and so its libraries, load only when it is used."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fraudhouse.detectors.base import Detector
    from fraudhouse.settings.learning import DetectorSettings

#: What a backtest compares the method in service with.
BASELINE = "plain_xgboost"
METHODS = {
    "hybrid_xgboost": "hybrid.HybridXGBoost",
    "hybrid_catboost": "hybrid.HybridCatBoost",
    "vae": "vae.VaeDetector",
    "gat": "gat.GatDetector",
    "hybrid_without_vae": "hybrid.WithoutVae",
    "hybrid_without_gat": "hybrid.WithoutGat",
    "hybrid_without_time_edges": "hybrid.WithoutTimeEdges",
    "hybrid_without_entity_edges": "hybrid.WithoutEntityEdges",
    "hybrid_without_pca_edges": "hybrid.WithoutPcaEdges",
    "xgboost": "boosters.XGBoostDetector",
    "catboost": "boosters.CatBoostDetector",
    "plain_xgboost": "boosters.PlainXGBoost",
    "hasc_cnn_lstm": "hasc.HascCnnLstm",
    "bagging": "bagging.Bagging",
    "autoencoder": "neural.AutoencoderDetector",
    "cnn": "neural.CnnDetector",
    "lstm": "neural.LstmDetector",
    "gan": "neural.GanDetector",
    "gnn": "gnn.GnnDetector",
    "mlp": "neural.MlpDetector",
    "logistic_regression": "baselines.LogisticRegressionDetector",
    "random_forest": "baselines.RandomForest",
    "decision_tree": "baselines.DecisionTree",
    "knn": "baselines.NearestNeighbours",
    "naive_bayes": "baselines.NaiveBayes",
    "adaboost": "baselines.AdaBoost",
}
#: The methods that are other networks with `paper_settings`.
_PAPERS = {"vae": "paper_vae.PaperVae", "gat": "paper_gat.PaperGat"}


def detector_class(method: str, of_paper: bool = False) -> "type[Detector]":
    module, _, name = ((METHODS | _PAPERS) if of_paper else METHODS)[method].rpartition(".")
    return getattr(import_module(f"{__name__}.{module}"), name)


def new_detector(method: str, settings: "DetectorSettings") -> "Detector":
    return detector_class(method, settings.paper_settings)(settings)


def stored_detector(method: str, settings: "DetectorSettings", folder: Path) -> "Detector":
    """The anomaly ranking of formats 1 and 2 is the paper's VAE, whatever its settings."""
    of_paper = settings.paper_settings or (folder / "recipe.json").exists()
    return detector_class(method, of_paper)(settings).load(folder)
