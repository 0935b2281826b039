"""Running an ONNX network on one thread."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.errors import MissingModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when onnxruntime is imported.

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf


class Network:
    """A network with one input and one output, and perhaps weights that its file leaves out."""

    def __init__(self, path: Path, weights: Mapping[str, Floats] | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # An arena would keep each network's peak for good.
        options.enable_mem_pattern = False  # Its one large block would be paged in afresh for every call.
        options.log_severity_level = 3
        # Quantised weights are then unpacked once, not in every call.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        if weights:
            self._weights = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
            options.add_external_initializers(list(weights), self._weights)
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except (Fail, InvalidArgument, InvalidProtobuf) as error:
            raise MissingModelError(f"{path} is not a usable ONNX model: fetch it again") from error
        first, *unused = self._session.get_inputs()
        self._input, self.input_shape = first.name, first.shape
        # The quantised SFace still lists, as inputs, the weights that it replaced.
        self._unused = {given.name: np.zeros(given.shape, np.float32) for given in unused}

    def __call__(self, values: Floats) -> Floats:
        inputs = {self._input: np.asarray(values, np.float32), **self._unused}
        return np.asarray(self._session.run(None, inputs)[0])


load_network = cache(Network)
