"""Turns the trained network into the int8 ONNX model that scoring runs.

The graph is written directly in ONNX Runtime's fused operators, because its optimiser does not find the
attention pattern in what PyTorch exports.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from rts.arrays import Array
from rts.models import heads
from rts.training.encoder.network import Network
from rts.training.encoder.quantisation import QuantisedTable

_FUSED = "com.microsoft"  # The domain of ONNX Runtime's own operators


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        """Add an operator whose inputs are earlier outputs or constants, and give the name of its output."""
        output = output or f"{operator}{len(self.nodes)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def _constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"w{len(self.constants)}"))
        return str(self.constants[-1].name)


def export(network: Network) -> bytes:
    """From `ids` (1, pieces), the model gives `logits` (1, pieces, heads) and `hidden` (1, pieces, width)."""
    graph = _graph_of(network)
    ids = helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "pieces"])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, "pieces", heads.COUNT])
    width = network.transformer.config.hidden_size
    hidden = helper.make_tensor_value_info("hidden", TensorProto.FLOAT, [1, "pieces", width])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [ids], [logits, hidden], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "encoder.onnx"
        # Seven bits of each weight are used: with eight, sums overflow on processors that lack VNNI.
        options = {"DefaultTensorType": TensorProto.FLOAT}
        quantize_dynamic(model, path, per_channel=True, reduce_range=True, extra_options=options)
        model = onnx.load(path)
    helper.set_model_props(model, {"tokenizer": network.tokenizer_json})
    return bytes(model.SerializeToString())


def _graph_of(network: Network) -> _Graph:
    graph, config = _Graph(), network.transformer.config
    state = {name.removeprefix("transformer."): value.numpy() for name, value in network.state_dict().items()}

    def parameters(module: str) -> tuple[Array, Array]:
        return state[f"{module}.weight"].T, state[f"{module}.bias"]

    def linear(inputs: str, module: str, output: str = "") -> str:
        weight, bias = parameters(module)
        return graph.add("Add", graph.add("MatMul", inputs, weight), bias, output=output)

    def add_and_normalise(first: str, second: str, module: str) -> str:
        inputs = (graph.add("Add", first, second), *parameters(f"{module}.LayerNorm"))
        return graph.add("LayerNormalization", *inputs, epsilon=config.layer_norm_eps)

    positions = state["embeddings.position_embeddings.weight"][: heads.MAX_PIECES]
    positions = positions + state["embeddings.token_type_embeddings.weight"][0]
    used = graph.add("Slice", positions, np.zeros(1, np.int64), graph.add("Shape", "ids", start=1))
    if network.table:
        words = _look_up(graph, network.table)
    else:
        words = graph.add("Gather", state["embeddings.word_embeddings.weight"], "ids")
    hidden = add_and_normalise(words, used, "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(config.num_hidden_layers)):
        projections = [parameters(f"{layer}.attention.self.{name}") for name in ("query", "key", "value")]
        packed = (np.hstack(arrays) for arrays in zip(*projections, strict=True))
        attended = graph.add(
            "Attention", hidden, *packed, domain=_FUSED, num_heads=config.num_attention_heads
        )
        hidden = add_and_normalise(
            linear(attended, f"{layer}.attention.output.dense"), hidden, f"{layer}.attention.output"
        )
        weight, bias = parameters(f"{layer}.intermediate.dense")
        expanded = graph.add("BiasGelu", graph.add("MatMul", hidden, weight), bias, domain=_FUSED)
        hidden = add_and_normalise(linear(expanded, f"{layer}.output.dense"), hidden, f"{layer}.output")
    linear(graph.add("Identity", hidden, output="hidden"), "heads", output="logits")
    return graph


def _look_up(graph: _Graph, table: QuantisedTable) -> str:
    """What `QuantisedTable.restore` does, for the rows of `ids` alone."""
    codes = graph.add("Cast", graph.add("Gather", table.codes, "ids"), to=TensorProto.INT32)
    joined = graph.add("Reshape", graph.add("Gather", table.codebook, codes), np.array([0, 0, -1], np.int64))
    return graph.add("Add", graph.add("Mul", joined, graph.add("Gather", table.scales, "ids")), table.mean)
