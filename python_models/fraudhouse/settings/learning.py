"""Settings of the features, the graph and the model."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fraudhouse.settings.base import Section

ServedMethod = Literal[
    "hybrid_xgboost", "hybrid_catboost", "hasc_cnn_lstm", "bagging", "xgboost", "catboost"
]


class GraphSettings(Section):
    time_window_seconds: int = Field(60, ge=1, description="How far a time edge reaches back.")
    time_neighbours: int = Field(2, ge=0, description="Most time edges into one row.")
    entity_neighbours: int = Field(4, ge=0, description="Most edges into one row, per entity.")
    pca_neighbours: int = Field(2, ge=0, description="Most PCA edges into one row.")
    pca_candidates: int = Field(8, ge=1, description="Latest rows of a grid cell to measure.")
    pca_components: int = Field(6, ge=1, le=32, description="Dimensions of the PCA space.")
    pca_bins: int = Field(6, ge=1, le=100, description="Grid cells per axis; 1 lifts the grid.")


class DetectorSettings(Section):
    """All that a detector may depend on."""

    seed: int = Field(0, ge=0, lt=2**31, description="The same seed and data give the same scores.")
    paper_settings: bool = Field(False, description="Use each paper's own settings.")
    tuning_seconds: int = Field(0, ge=0, description="Time for tuning the booster; 0 is off.")
    effort: float = Field(1, gt=0, le=10, description="Scales epochs, trees and search rounds.")
    bagging_validation: Literal["split", "5-fold", "10-fold"] = Field(
        "split", description="How `bagging` rates the networks of a sample."
    )


class ThresholdSettings(Section):
    aim: Literal["f1", "precision", "budget", "cost"] = Field(
        "f1", description="What the alert threshold aims at."
    )
    precision: float = Field(0.9, gt=0, le=1, description="The precision for `aim: precision`.")
    review_cost: float = Field(5, ge=0, description="The price of reviewing one alert.")


class LearningSettings(DetectorSettings):
    method: ServedMethod = Field("hybrid_xgboost", description="The method in service.")
    lookback_days: int = Field(60, ge=2, description="How far features and edges look back.")
    graph: GraphSettings = Field(GraphSettings(), description="Which rows are linked.")
    training_days: int = Field(730, ge=1, description="How much history a model learns from.")
    training_rows: int = Field(150_000, ge=1000, description="Most rows a model learns from.")
    threshold: ThresholdSettings = Field(ThresholdSettings(), description="When a row alerts.")
    daily_alert_budget: int = Field(100, ge=1, description="Alerts you can review in a day.")
    retrain_every_days: float = Field(30, gt=0, description="Days of data between trainings.")
    pinned_version: int | None = Field(None, ge=1, description="Serve this model version.")

    @model_validator(mode="after")
    def _time_edges_fit_the_lookback(self) -> Self:
        if 2 * self.graph.time_window_seconds > self.lookback_days * 86_400:
            raise ValueError("graph.time_window_seconds must be at most half of lookback_days")
        return self
