"""A detector with its calibration and threshold: what scores rows, and what is stored."""

import io
import json
import tempfile
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from fraudhouse.cores import read_ahead
from fraudhouse.detectors import stored_detector
from fraudhouse.detectors.base import Detector
from fraudhouse.features.keys import Key, keys_from
from fraudhouse.graph.rows import Rows
from fraudhouse.learning.calibrate import Calibration
from fraudhouse.learning.window import Window
from fraudhouse.settings.learning import DetectorSettings
from fraudhouse.warehouse import Warehouse


@dataclass(frozen=True)
class Model:
    method: str
    detector: Detector
    #: None for a model that had no labels; its threshold then applies to the risk.
    calibration: Calibration | None
    threshold: float
    #: The stored columns that had too little history to learn from. It is never shown them.
    left_out: tuple[str, ...] = ()
    #: The keys that were found for it. It reads `features_of(settings, keys)`.
    keys: tuple[Key, ...] = ()

    def window_on(self, warehouse: Warehouse) -> Window:
        """The window with only the features that this model learned from."""
        return Window(warehouse, left_out=self.left_out, keys=self.keys)

    def probability(self, risk: np.ndarray) -> np.ndarray:
        return self.calibration(risk) if self.calibration else np.full(len(risk), np.nan)

    def ranking(self, risk: np.ndarray) -> np.ndarray:
        """The probability, or the risk where there is none."""
        return self.calibration(risk) if self.calibration else risk

    def is_alert(self, risk: np.ndarray) -> np.ndarray:
        return self.ranking(risk) >= self.threshold

    def to_bytes(self) -> bytes:
        """A zip file of JSON, safetensors and the boosters' own formats."""
        manifest = {
            "method": self.method,
            "settings": self.detector.settings.model_dump(include={*DetectorSettings.model_fields}),
            "calibration": self.calibration and asdict(self.calibration),
            "threshold": self.threshold,
            "left_out": self.left_out,
            "keys": self.keys,
        }
        buffer = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(buffer, "w") as archive:
            self.detector.save(Path(folder))
            Path(folder, "manifest.json").write_text(json.dumps(manifest))
            for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
                entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=1)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            zipfile.ZipFile(io.BytesIO(stored)).extractall(folder)
            manifest = json.loads(Path(folder, "manifest.json").read_text())
            settings = DetectorSettings(**manifest["settings"])
            detector = stored_detector(manifest["method"], settings, Path(folder))
        calibration = manifest["calibration"] and Calibration(**manifest["calibration"])
        left_out, keys = tuple(manifest.get("left_out", ())), keys_from(manifest.get("keys", ()))
        return cls(manifest["method"], detector, calibration, manifest["threshold"], left_out, keys)


def last_stage(detector: Any, rows: Rows) -> tuple[Detector, Rows]:
    """What gives the risk, and all that it reads: for a hybrid, its meta-learner."""
    if hasattr(detector, "meta_inputs"):
        return detector.meta_, detector.meta_inputs(rows)
    return detector, rows


def risk_of(detector: Detector, window: Window, nodes: np.ndarray) -> np.ndarray:
    """The risk of rows that the detector did not learn from, read in bounded batches."""
    batches = (window.rows(batch, detector.reach) for batch in window.batches(nodes))
    return np.concatenate(
        [np.empty(0), *(detector.score(rows).risk for rows in read_ahead(batches))]
    )
