"""Makes ``graph.onnx``: ``python -m lipline.core.faces.yunet.graph``.

The file is kept, not built on demand, because importing the onnx package takes half a second.
"""

from itertools import count
from typing import Any

from onnx import ModelProto, NodeProto, StringStringEntryProto, TensorProto, helper

from lipline.core.faces.yunet import BACKBONE, CHANNELS, GRAPH, NECK, STEM

_POOLED_AFTER = (0, 4, 6, 8)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []
        self._convolutions = count()

    def add(self, operation: str, *inputs: str, **attributes: Any) -> str:
        output = str(len(self.nodes))
        self.nodes.append(helper.make_node(operation, inputs, [output], **attributes))
        return output

    def convolve(self, image: str, shape: tuple[int, ...], **attributes: Any) -> str:
        number = next(self._convolutions)
        self.weights += [_left_out(f"weight{number}", shape), _left_out(f"bias{number}", shape[:1])]
        return self.add("Conv", image, f"weight{number}", f"bias{number}", **attributes)

    def unit(self, image: str, inputs: int, outputs: int) -> str:
        mixed = self.convolve(image, (outputs, inputs, 1, 1))
        return self.convolve(mixed, (outputs, 1, 3, 3), group=outputs, pads=[1] * 4)


def _left_out(name: str, shape: tuple[int, ...]) -> TensorProto:
    return TensorProto(
        name=name,
        dims=shape,
        data_type=TensorProto.FLOAT,
        data_location=TensorProto.EXTERNAL,
        external_data=[StringStringEntryProto(key="location", value="given-when-loaded")],
    )


def build_graph() -> ModelProto:
    """From a BGR image, shape (1, 3, height, width), to its cells, finest first: (1, CHANNELS, cells)."""
    graph = _Graph()
    image = graph.add("Relu", graph.convolve("image", (STEM, 3, 3, 3), strides=[2, 2], pads=[1] * 4))
    finer = []
    for index, (_, inputs, outputs) in enumerate(BACKBONE):
        image = graph.add("Relu", graph.unit(image, inputs, outputs))
        if index in _POOLED_AFTER:
            finer.append(image)
            image = graph.add("MaxPool", image, kernel_shape=[2, 2], strides=[2, 2])

    levels: list[str] = []
    for _, inputs, outputs in NECK:
        if levels:
            image = graph.add("Add", finer.pop(), graph.add("Resize", levels[0], "", "twice"))
        levels.insert(0, graph.add("Relu", graph.unit(image, inputs, outputs)))
    heads = [graph.add("Reshape", graph.unit(level, NECK[-1][2], CHANNELS), "flat") for level in levels]
    cells = graph.add("Concat", *heads, axis=2)

    constants = [
        helper.make_tensor("twice", TensorProto.FLOAT, [4], [1, 1, 2, 2]),
        helper.make_tensor("flat", TensorProto.INT64, [3], [1, CHANNELS, -1]),
    ]
    whole = helper.make_graph(
        graph.nodes,
        "yunet",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, "height", "width"])],
        [helper.make_tensor_value_info(cells, TensorProto.FLOAT, [1, CHANNELS, "cells"])],
        constants + graph.weights,
    )
    return helper.make_model(whole, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])


if __name__ == "__main__":
    GRAPH.write_bytes(build_graph().SerializeToString())
