"""From the name a person gave to an estimator for their array."""

import logging
from pathlib import Path

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.interface import Estimator
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.music import Music
from deepaoa_ros.estimators.network import Network

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "line4.model"

log = logging.getLogger(__name__)


class EstimatorChoice:
    """`auto`, `deepaoanet`, `music` or a model file. A bad choice is refused at once, before any data has come."""

    def __init__(self, name: str = "auto") -> None:
        self._automatic = name.lower() == "auto"
        self._model: Model | None
        if name.lower() == "music":
            self._model = None
        elif name.lower() in ("auto", "deepaoanet"):
            self._model = Model.load(SHIPPED_MODEL)
        elif (path := Path(name).expanduser()).is_file():
            self._model = Model.load(path)
        else:
            raise InputError(f"The estimator must be auto, deepaoanet, music or a model file, not {name!r}.")

    def make(self, front_end: FrontEnd) -> Estimator:
        if self._model is None:
            return Music(front_end)
        if self._automatic and (reason := self._model.mismatch(front_end)):
            log.info("%s, so MUSIC is used.", reason)
            return Music(front_end)
        return Network(front_end, self._model)
