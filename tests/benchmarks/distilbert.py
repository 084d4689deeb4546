"""DistilBERT at its fastest, as a baseline: fused and int8 in ONNX Runtime. It needs the train extra."""

from collections import defaultdict
from functools import cache

import numpy as np

from rts.models.runtime import load, on_all_cores

NAME = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WINDOW = 512
BATCH_PIECES = 256


@cache
def fused():
    """The session and the tokenizer, after a check that they say what the original model does."""
    import torch
    from onnx import TensorProto, helper
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from rts.training.encoder.graph import Graph

    model = AutoModelForSequenceClassification.from_pretrained(NAME)
    graph = Graph({name.removeprefix("distilbert."): its.numpy() for name, its in model.state_dict().items()})
    hidden = graph.embedded(
        graph.add("Gather", graph.state["embeddings.word_embeddings.weight"], "ids"),
        graph.state["embeddings.position_embeddings.weight"],
    )
    for layer in (f"transformer.layer.{number}" for number in range(model.config.n_layers)):
        attended = graph.attention(
            hidden, [f"{layer}.attention.{x}_lin" for x in "qkv"], model.config.n_heads
        )
        attended = graph.linear(attended, f"{layer}.attention.out_lin")
        hidden = graph.add_and_normalise(attended, hidden, f"{layer}.sa_layer_norm")
        fed = graph.linear(graph.linear_gelu(hidden, f"{layer}.ffn.lin1"), f"{layer}.ffn.lin2")
        hidden = graph.add_and_normalise(fed, hidden, f"{layer}.output_layer_norm")
    first = graph.add("Gather", hidden, np.array([0]), axis=1)
    graph.linear(graph.add("Relu", graph.linear(first, "pre_classifier")), "classifier", output="logits")
    tokenizer = AutoTokenizer.from_pretrained(NAME).backend_tokenizer
    tokenizer.no_truncation()
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["texts", 1, 2])
    session, tokenizer = load(graph.quantised([logits], tokenizer.to_str()))

    ids = np.array([tokenizer.encode("The strap broke within a week.").ids])
    with torch.no_grad():
        assert np.allclose(session.run(None, {"ids": ids})[0], model(torch.from_numpy(ids)).logits, atol=0.3)
    return session, tokenizer


def score(texts):
    """Each text's logit, summed over its windows. Those of one length run together, which is faster."""
    session, tokenizer = fused()
    by_length = defaultdict(list)
    for row, encoding in enumerate(tokenizer.encode_batch_fast(texts)):
        for start in range(0, len(ids := encoding.ids), WINDOW):
            by_length[len(window := ids[start : start + WINDOW])].append((row, window))
    batches = [
        windows[start : start + size]
        for length, windows in by_length.items()
        for size in [max(BATCH_PIECES // length, 1)]
        for start in range(0, len(windows), size)
    ]

    def read(batch):
        rows, ids = zip(*batch, strict=True)
        return rows, session.run(None, {"ids": np.array(ids)})[0][:, 0] @ [-1, 1]

    logits = np.zeros(len(texts))
    for rows, found in on_all_cores(read, batches):
        np.add.at(logits, list(rows), found)
    return logits.tolist()
