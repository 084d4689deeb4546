"""The pretrained sentence model that the static word vectors learn from."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from rts.arrays import Array

# all-MiniLM-L6-v2 (Reimers and Gurevych 2019; Apache 2.0), as converted to ONNX
_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_WIDTH, _MOST_PIECES, _PIECES_A_RUN = 384, 256, 1_000


class SentenceModel:
    def __init__(self, quantised: bool = True) -> None:
        """Downloads it on first use. In int8 it is twice as fast."""
        file = "onnx/model_quantized.onnx" if quantised else "onnx/model.onnx"
        self._session = onnxruntime.InferenceSession(hf_hub_download(_REPOSITORY, file))
        self._tokenizer = Tokenizer.from_file(hf_hub_download(_REPOSITORY, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_PIECES)

    def words(self) -> list[str]:
        """The whole English words of its vocabulary."""
        return [word for word in self._tokenizer.get_vocab() if word.isascii() and word.isalpha()]

    def embed(self, texts: Sequence[str]) -> Array:
        """float32 (texts, width): unit vectors. Texts of one length run together, so nothing is padded."""
        ids = [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]
        lengths = np.array([len(its) for its in ids])
        means = np.zeros((len(ids), _WIDTH), np.float32)
        for length in np.unique(lengths):
            alike = (lengths == length).nonzero()[0]
            for rows in np.array_split(alike, len(alike) * length // _PIECES_A_RUN + 1):
                given = np.array([ids[row] for row in rows], np.int64)
                inputs = {"input_ids": given, "attention_mask": given * 0 + 1, "token_type_ids": given * 0}
                means[rows] = self._session.run(None, inputs)[0].mean(1)
        unit: Array = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit
