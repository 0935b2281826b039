"""Running an ONNX network on one thread."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.errors import MissingModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when onnxruntime is imported.

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf


class Network:
    """A network with one input and one output."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # An arena would keep each network's peak for good.
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except (Fail, InvalidArgument, InvalidProtobuf) as error:
            raise MissingModelError(f"{path} is not a usable ONNX model: fetch it again") from error
        self._input = self._session.get_inputs()[0].name

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(self._session.run(None, {self._input: np.asarray(values, np.float32)})[0])


load_network = cache(Network)
