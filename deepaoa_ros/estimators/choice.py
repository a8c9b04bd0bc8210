"""From the name a person gave to an estimator for their array."""

import logging
from functools import cache
from pathlib import Path

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.base import Estimator
from deepaoa_ros.estimators.calibrated import Calibrated
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.classical import CLASSICAL, MaximumLikelihood
from deepaoa_ros.estimators.coverage import describe
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.network import Network
from deepaoa_ros.estimators.paper import PaperNetwork

MODELS = Path(__file__).parents[1] / "models"
SHIPPED = {f"a {shape} of {size}": MODELS / f"{shape}{size}.model" for shape in ("line", "circle") for size in (4, 5)}
CNN = MODELS / "deepaoanet-cnn.model"
NAMES = ("auto", "deepaoanet", CNN.stem, *CLASSICAL)

log = logging.getLogger(__name__)
load_shipped = cache(Model.load)


def from_model(front_end: FrontEnd, model: Model, calibration: Calibration | None = None) -> Estimator:
    if not model.sigmas:
        return Network(front_end, model, calibration or model.calibration)
    if calibration:
        raise InputError(f"{model.name} can't use a calibration: train it on the site's recordings instead.")
    return PaperNetwork(front_end, model, model.calibration)


class EstimatorChoice:
    """One of NAMES, or a model file, and any calibration file. A bad one is refused before any data has come."""

    def __init__(self, name: str = "auto", calibration: str | Path = "") -> None:
        self._name, self.model = name.lower(), None
        self._told: set[str] = set()
        if self._name == CNN.stem:
            self.model = load_shipped(CNN)
        elif self._name not in NAMES:
            if not (path := Path(name).expanduser()).is_file():
                raise InputError(f"The estimator must be {', '.join(NAMES)} or a model file, not {name!r}.")
            self.model = Model.load(path)
        self.calibration = Calibration.load(Path(calibration).expanduser()) if calibration else None
        if (site := self.calibration or (self.model and self.model.calibration)) and not site.summary.get("trusted"):
            log.warning("The calibration's site can't be trusted, so the standard deviations are wide.")

    def make(self, front_end: FrontEnd) -> Estimator:
        if self.model:
            return from_model(front_end, self.model, self.calibration)
        if self._name in CLASSICAL:
            return CLASSICAL[self._name](front_end, self.calibration)
        if self.calibration and self._name == "auto":
            return Calibrated(front_end, self.calibration)
        array = describe(front_end.positions)
        reason = load_shipped(SHIPPED[array]).mismatch(front_end) if array in SHIPPED else f"No model ships for {array}"
        if reason is None:
            return Network(front_end, load_shipped(SHIPPED[array]), self.calibration)
        if self._name != "auto":
            raise InputError(f"{reason}: deepaoa train makes one.")
        if reason not in self._told:
            log.info("%s, so maximum likelihood is used. deepaoa train makes a model for any array.", reason)
            self._told.add(reason)
        return MaximumLikelihood(front_end)
