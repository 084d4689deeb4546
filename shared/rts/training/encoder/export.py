"""Turns the trained network into the int8 ONNX model that scoring runs."""

import numpy as np
from onnx import TensorProto, helper

from rts.models import heads
from rts.training.encoder.graph import Graph
from rts.training.encoder.network import Network
from rts.training.encoder.quantisation import QuantisedTable


def export(network: Network) -> bytes:
    """From `ids` (1, pieces), the model gives `logits` (1, pieces, heads) and `hidden` (1, pieces, width)."""
    state = {name.removeprefix("transformer."): value.numpy() for name, value in network.state_dict().items()}
    graph, config = Graph(state), network.transformer.config
    positions = state["embeddings.position_embeddings.weight"][: heads.MAX_PIECES]
    if network.table:
        words = _look_up(graph, network.table)
    else:
        words = graph.add("Gather", state["embeddings.word_embeddings.weight"], "ids")
    hidden = graph.embedded(words, positions + state["embeddings.token_type_embeddings.weight"][0])
    for layer in (f"encoder.layer.{number}" for number in range(config.num_hidden_layers)):
        projections = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
        attended = graph.attention(hidden, projections, config.num_attention_heads)
        attended = graph.linear(attended, f"{layer}.attention.output.dense")
        hidden = graph.add_and_normalise(attended, hidden, f"{layer}.attention.output.LayerNorm")
        fed = graph.linear(graph.linear_gelu(hidden, f"{layer}.intermediate.dense"), f"{layer}.output.dense")
        hidden = graph.add_and_normalise(fed, hidden, f"{layer}.output.LayerNorm")
    graph.linear(graph.add("Identity", hidden, output="hidden"), "heads", output="logits")
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", "pieces", size])
        for name, size in (("logits", heads.COUNT), ("hidden", heads.WIDTH))
    ]
    return graph.quantised(outputs, network.tokenizer_json)


def _look_up(graph: Graph, table: QuantisedTable) -> str:
    """What `QuantisedTable.restore` does, for the rows of `ids` alone."""
    codes = graph.add("Cast", graph.add("Gather", table.codes, "ids"), to=TensorProto.INT32)
    joined = graph.add("Reshape", graph.add("Gather", table.codebook, codes), np.array([0, 0, -1], np.int64))
    return graph.add("Add", graph.add("Mul", joined, graph.add("Gather", table.scales, "ids")), table.mean)
