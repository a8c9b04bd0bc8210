"""From the name a person gave to an estimator for their array."""

import logging
from functools import cache
from pathlib import Path

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.classical import CLASSICAL, MaximumLikelihood
from deepaoa_ros.estimators.coverage import describe
from deepaoa_ros.estimators.interface import Estimator
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.network import Network

MODELS = Path(__file__).parents[1] / "models"
SHIPPED = {f"a {shape} of {size}": MODELS / f"{shape}{size}.model" for shape in ("line", "circle") for size in (4, 5)}
NAMES = ("auto", "deepaoanet", *CLASSICAL)

log = logging.getLogger(__name__)
load_shipped = cache(Model.load)


class EstimatorChoice:
    """One of NAMES, or a model file. A bad choice is refused at once, before any data has come."""

    def __init__(self, name: str = "auto") -> None:
        self._name, self._model = name.lower(), None
        self._told: set[str] = set()
        if self._name not in NAMES:
            if not (path := Path(name).expanduser()).is_file():
                raise InputError(f"The estimator must be {', '.join(NAMES)} or a model file, not {name!r}.")
            self._model = Model.load(path)

    def make(self, front_end: FrontEnd) -> Estimator:
        if self._model:
            return Network(front_end, self._model)
        if self._name in CLASSICAL:
            return CLASSICAL[self._name](front_end)
        array = describe(front_end.positions)
        reason = load_shipped(SHIPPED[array]).mismatch(front_end) if array in SHIPPED else f"No model ships for {array}"
        if reason is None:
            return Network(front_end, load_shipped(SHIPPED[array]))
        if self._name != "auto":
            raise InputError(f"{reason}: deepaoa train makes one.")
        if reason not in self._told:
            log.info("%s, so maximum likelihood is used. deepaoa train makes a model for any array.", reason)
            self._told.add(reason)
        return MaximumLikelihood(front_end)
