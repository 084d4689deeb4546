"""The network: a pretrained transformer, and one linear layer that gives each word piece its logits."""

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from rts.models import heads
from rts.training.encoder import multilingual_vocabulary, vocabulary
from rts.training.encoder.quantisation import QuantisedTable, quantise


class Network(torch.nn.Module):
    tokenizer_json: str
    table: QuantisedTable | None = None  # The word embeddings, if they are stored in this form

    def __init__(self, pretrained: str, frozen_layers: int) -> None:
        """The embeddings are frozen too. Low layers would barely move, and skipping them saves time."""
        super().__init__()
        # Most texts are seen once, so dropout would only cost time. Eager attention trains fastest on a CPU.
        self.transformer = AutoModel.from_pretrained(
            pretrained,
            add_pooling_layer=False,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            attn_implementation="eager",
        )
        self.heads = torch.nn.Linear(self.transformer.config.hidden_size, heads.COUNT)
        self.transformer.embeddings.requires_grad_(False)
        self.transformer.encoder.layer[:frozen_layers].requires_grad_(False)

    def forward(self, ids: torch.Tensor, present: torch.Tensor | None = None) -> torch.Tensor:
        """Logits (texts, pieces, heads) from ids (texts, pieces). `present` is false at padding."""
        logits: torch.Tensor = self.heads(self.transformer(ids, present).last_hidden_state)
        return logits


class EnglishNetwork(Network):
    PRETRAINED = "intfloat/e5-small-v2"  # Wang et al. (2022), MIT licence: 12 layers of width 384

    def __init__(self) -> None:
        super().__init__(self.PRETRAINED, frozen_layers=2)
        self.tokenizer_json, stands_for = vocabulary.adapt(Tokenizer.from_pretrained(self.PRETRAINED))
        embeddings = self.transformer.embeddings.word_embeddings.weight
        for piece, words in stands_for.items():
            embeddings[piece] = embeddings[words].mean(0)


class MultilingualNetwork(Network):
    # Reimers and Gurevych (2020), Apache-2.0: the same size, but for its 250,000 word pieces
    PRETRAINED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

    def __init__(self) -> None:
        # The low layers bring the languages together, which training mostly on English would undo.
        super().__init__(self.PRETRAINED, frozen_layers=3)
        pretrained = Tokenizer.from_pretrained(self.PRETRAINED)
        self.tokenizer_json, stands_for = multilingual_vocabulary.adapt(pretrained)
        embeddings = self.transformer.get_input_embeddings().weight.numpy()
        self.table = quantise(np.array([embeddings[pieces].mean(0) for pieces in stands_for]))
        # Training sees the table as it will be stored, and so adapts to its errors.
        restored = torch.from_numpy(self.table.restore())
        self.transformer.set_input_embeddings(torch.nn.Embedding.from_pretrained(restored))
