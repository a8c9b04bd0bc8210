"""DeepAoANet at run time: a network with count and angle outputs, on LiteRT."""

import numpy as np

from deepaoa_ros.dsp.frames import FrontEnd
from deepaoa_ros.errors import InputError
from deepaoa_ros.estimators.base import Estimator
from deepaoa_ros.estimators.calibration import Calibration
from deepaoa_ros.estimators.features import NUM_OUTPUTS, Codec
from deepaoa_ros.estimators.model_file import Model
from deepaoa_ros.estimators.subspace import Subspaces

# Of each channel, at best. The part of it that tilts the wavefront leaves no trace for the network to see.
PHASE_ERROR = np.radians(0.5)


class Runtime:
    """A model's network, loaded into LiteRT."""

    def __init__(self, model: Model, num_outputs: int) -> None:
        try:
            from ai_edge_litert.interpreter import Interpreter, OpResolverType
        except ImportError:
            raise InputError("The network needs LiteRT: pip install ai-edge-litert, or use estimator music.") from None
        self._damaged = InputError(f"The network in the model {model.name} is damaged.")
        try:
            self._interpreter = Interpreter(
                model_content=model.network,
                num_threads=1,
                # The default delegate is no faster on a network this small, and announces itself on stderr.
                experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            )
            self._interpreter.allocate_tensors()
        except (RuntimeError, ValueError):
            raise self._damaged from None
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._output, self._num_outputs = self._interpreter.get_output_details()[0]["index"], num_outputs

    def __call__(self, features: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(features), self._num_outputs))
        try:
            for index, row in enumerate(features):
                self._interpreter.set_tensor(self._input, row[None])
                self._interpreter.invoke()
                outputs[index] = self._interpreter.get_tensor(self._output)[0]
        except (RuntimeError, ValueError):
            raise self._damaged from None
        return outputs


class Network(Estimator):
    """Finds up to three sources with a trained model."""

    def __init__(self, front_end: FrontEnd, model: Model, calibration: Calibration | None = None) -> None:
        model.check(front_end)
        super().__init__(front_end, calibration)
        self.name = model.name
        extent = np.linalg.norm(front_end.positions - front_end.positions.mean(axis=0))
        self._least_sigma = PHASE_ERROR / (2 * np.pi * extent)
        self._codec, self._runtime = Codec(self.manifold), Runtime(model, NUM_OUTPUTS)

    def find_sources(self, subspaces: Subspaces) -> tuple[np.ndarray, np.ndarray]:
        features, centres = self._codec.encode(subspaces)
        return self._codec.decode(self._runtime(features), centres, self._least_sigma)
