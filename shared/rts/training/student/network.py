"""The student: a bidirectional LSTM over the encoder's word pieces (after Tang et al. 2019)."""

import numpy as np
import torch
from torch import Tensor, nn

from rts.arrays import Array
from rts.models import heads
from rts.models.encoder import Encoder
from rts.training.encoder.network import EnglishNetwork

_WIDTH, _STATE, _LAYERS = 128, 96, 2
_COMPONENTS = 64  # That are kept of the encoder's vector for a word piece
_LOGIT_SCALE = 3.0  # The encoder's logits are about this large.
# The shares that training hides: of the pieces' own vectors, of a text's dimensions, and of its pieces
_OWN_DROPOUT, _DIMENSION_DROPOUT, _PIECE_DROPOUT = 0.2, 0.1, 0.05


def piece_features(encoder: Encoder) -> Array:
    """float32 (vocabulary, features): each piece's pretrained embedding, and how the encoder reads it alone.

    With these the student knows something of words that the transfer set seldom holds.
    """
    table = EnglishNetwork().transformer.embeddings.word_embeddings.weight.numpy()
    table = table - table.mean(0)
    first, last = encoder.tokenizer.encode("").ids
    alone = (encoder.run(np.array([first, piece, last])) for piece in range(len(table)))
    logits, vectors = map(np.array, zip(*((its.mean(0), vector) for its, vector in alone), strict=True))
    logits, vectors = logits - logits.mean(0), vectors - vectors.mean(0)
    components = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_COMPONENTS:]
    parts = [table / table.std(1, keepdims=True), components / components.std(0), 2 * logits / logits.std(0)]
    return np.hstack(parts).astype(np.float32)


class Embedding(nn.Module):
    """A projection of a piece's features, plus a vector of its own. Exporting turns it into one table."""

    def __init__(self, features: Array) -> None:
        super().__init__()
        self.features = torch.from_numpy(features)
        self.projection = nn.Linear(features.shape[1], _WIDTH)
        self.own = nn.Embedding(len(features), _WIDTH, sparse=True)
        nn.init.zeros_(self.own.weight)

    def forward(self, ids: Tensor) -> Tensor:
        distinct, places = ids.unique(return_inverse=True)
        has_own = torch.rand(len(distinct), 1) > _OWN_DROPOUT if self.training else 1 - _OWN_DROPOUT
        rows = self.projection(self.features[distinct]) + self.own(distinct) * has_own
        vectors = nn.functional.embedding(places, rows)
        if not self.training:
            return vectors
        dimensions = nn.functional.dropout(torch.ones(len(ids), 1, _WIDTH), _DIMENSION_DROPOUT)
        return vectors * dimensions * (torch.rand(*ids.shape, 1) > _PIECE_DROPOUT)


class StudentNetwork(nn.Module):
    def __init__(self, features: Array) -> None:
        super().__init__()
        self.embedding: nn.Module = Embedding(features)
        self.lstm = nn.LSTM(_WIDTH, _STATE, _LAYERS, bidirectional=True, batch_first=True)
        self.heads, self.attention = nn.Linear(2 * _STATE, heads.COUNT), nn.Linear(2 * _STATE, 1)
        self.top = nn.Sequential(nn.Linear(4 * _STATE, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, heads.OF_TEXT))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From ids (texts, pieces), each text's three logits and its vector, and each piece's other heads.

        Only training uses the last: they tell it where in a text the feeling is.
        """
        vectors = self.embedding(ids)
        use_bfloat16 = self.training and torch.cpu._is_avx512_bf16_supported()
        with torch.autocast("cpu", torch.bfloat16, enabled=use_bfloat16):
            states = self.lstm(vectors)[0]
        states = states.float()
        shares, by_piece = self.attention(states).softmax(1), self.heads(states)
        pooled = torch.cat([(shares * states).sum(1), states.amax(1)], 1)
        of_text = self.top(pooled) + (shares * by_piece[..., : heads.OF_TEXT]).sum(1)
        return _LOGIT_SCALE * of_text, pooled, _LOGIT_SCALE * by_piece[..., heads.OF_TEXT :]
