"""Writes a transformer as an ONNX graph, directly in ONNX Runtime's fused operators.

Its optimiser does not find the attention pattern in what PyTorch exports.
"""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from rts.arrays import Array

_FUSED = "com.microsoft"  # The domain of ONNX Runtime's own operators
_EPSILON = 1e-12  # Of BERT's layer normalisation


class Graph:
    """Its input is `ids` (texts, pieces). Each method adds operators, and gives the name of their output."""

    def __init__(self, state: Mapping[str, Array]) -> None:
        """`state` holds the weights, by their names in PyTorch."""
        self.state = state
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        """Inputs are earlier outputs or constants."""
        output = output or f"{operator}{len(self._nodes)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def _constant(self, array: Array) -> str:
        self._constants.append(
            numpy_helper.from_array(np.ascontiguousarray(array), f"w{len(self._constants)}")
        )
        return str(self._constants[-1].name)

    def _parameters(self, module: str) -> tuple[Array, Array]:
        return self.state[f"{module}.weight"].T, self.state[f"{module}.bias"]

    def embedded(self, words: str, positions: Array) -> str:
        used = self.add("Slice", positions, np.zeros(1, np.int64), self.add("Shape", "ids", start=1))
        return self.add_and_normalise(words, used, "embeddings.LayerNorm")

    def linear(self, inputs: str, module: str, output: str = "") -> str:
        weight, bias = self._parameters(module)
        return self.add("Add", self.add("MatMul", inputs, weight), bias, output=output)

    def linear_gelu(self, inputs: str, module: str) -> str:
        weight, bias = self._parameters(module)
        return self.add("BiasGelu", self.add("MatMul", inputs, weight), bias, domain=_FUSED)

    def add_and_normalise(self, first: str, second: str, module: str) -> str:
        inputs = (self.add("Add", first, second), *self._parameters(module))
        return self.add("LayerNormalization", *inputs, epsilon=_EPSILON)

    def attention(self, inputs: str, projections: Sequence[str], heads: int) -> str:
        """`projections` names the modules of the query, the key and the value."""
        packed = (np.hstack(arrays) for arrays in zip(*map(self._parameters, projections), strict=True))
        return self.add("Attention", inputs, *packed, domain=_FUSED, num_heads=heads)

    def quantised(self, outputs: Sequence[Any], tokenizer_json: str) -> bytes:
        """The int8 ONNX file."""
        ids = helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "pieces"])
        model = helper.make_model(
            helper.make_graph(self._nodes, "encoder", [ids], outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=8,
        )
        return as_int8(model, tokenizer_json)


def as_int8(model: Any, tokenizer_json: str, operators: list[str] | None = None) -> bytes:
    """An ONNX model as scoring loads it, with the weights of these `operators`, or of all, quantised."""
    with tempfile.TemporaryDirectory() as folder:
        path, options = Path(folder) / "int8.onnx", {"DefaultTensorType": TensorProto.FLOAT}
        # Seven bits of each weight are used: with eight, sums overflow on processors that lack VNNI.
        quantize_dynamic(model, path, operators, per_channel=True, reduce_range=True, extra_options=options)
        model = onnx.load(path)
    helper.set_model_props(model, {"tokenizer": tokenizer_json})
    return bytes(model.SerializeToString())
