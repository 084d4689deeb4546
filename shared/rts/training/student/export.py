"""Turns the trained student into the int8 ONNX model that scoring runs."""

import copy
import io

import onnx
import torch

from rts.training.encoder.graph import as_int8
from rts.training.student.network import StudentNetwork


class _Verdicts(torch.nn.Module):
    """The student with its embeddings as one table, and only the outputs that scoring uses."""

    def __init__(self, network: StudentNetwork, vocabulary: int) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)
        table = network.embedding(torch.arange(vocabulary)[None])[0].detach()
        self.network.embedding = torch.nn.Embedding.from_pretrained(table)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits, vector, _ = self.network(ids)
        return logits, vector


def export_student(network: StudentNetwork, vocabulary: int, tokenizer_json: str) -> bytes:
    """From `ids` (1, pieces), the model gives `logits` (1, 3) and `vector` (1, width)."""
    plain = io.BytesIO()
    torch.onnx.export(
        _Verdicts(network, vocabulary).eval(),
        (torch.arange(8)[None],),
        plain,
        input_names=["ids"],
        output_names=["logits", "vector"],
        dynamic_axes={"ids": {1: "pieces"}},
        opset_version=17,
        dynamo=False,
    )
    return as_int8(onnx.load_from_string(plain.getvalue()), tokenizer_json, ["Gather", "LSTM"])
