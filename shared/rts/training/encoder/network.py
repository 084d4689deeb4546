"""The network: a pretrained transformer, and one linear layer that gives each word piece its logits."""

import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from rts.models import heads
from rts.training.encoder import vocabulary

PRETRAINED = "intfloat/e5-small-v2"  # Wang et al. (2022), MIT licence: 12 layers of width 384
_FROZEN_LAYERS = (
    2  # With the embeddings. They would barely move, and skipping them saves a tenth of the time.
)


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Most texts are seen once, so dropout would only cost time. Eager attention trains fastest on a CPU.
        self.transformer = AutoModel.from_pretrained(
            PRETRAINED,
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            attn_implementation="eager",
        )
        self.heads = torch.nn.Linear(self.transformer.config.hidden_size, heads.COUNT)
        self.transformer.embeddings.requires_grad_(False)
        self.transformer.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)

        self.tokenizer_json, stands_for = vocabulary.adapt(Tokenizer.from_pretrained(PRETRAINED))
        embeddings = self.transformer.embeddings.word_embeddings.weight
        for piece, words in stands_for.items():
            embeddings[piece] = embeddings[words].mean(0)

    def forward(self, ids: torch.Tensor, present: torch.Tensor | None = None) -> torch.Tensor:
        """Logits (texts, pieces, heads) from ids (texts, pieces). `present` is false at padding."""
        logits: torch.Tensor = self.heads(self.transformer(ids, present).last_hidden_state)
        return logits
