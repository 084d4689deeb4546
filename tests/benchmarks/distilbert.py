"""DistilBERT as a baseline for speed: int8 in ONNX Runtime, one text to a core. It needs the train extra."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

NAME = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WINDOW = 512


def scorer():
    """A function from texts to their logits. It reads all of a text, a window at a time."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(NAME).backend_tokenizer
    model = AutoModelForSequenceClassification.from_pretrained(NAME, attn_implementation="eager")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        plain, int8 = Path(folder) / "plain.onnx", Path(folder) / "int8.onnx"
        names = {"input_names": ["ids"], "dynamic_axes": {"ids": {1: "pieces"}}}
        torch.onnx.export(model, (torch.arange(1, 9)[None],), plain, opset_version=17, dynamo=False, **names)
        quantize_dynamic(plain, int8)
        session = onnxruntime.InferenceSession(int8, options, disabled_optimizers={"SkipLayerNormFusion"})

    def read(text):
        ids = np.array([tokenizer.encode(text).ids])
        return [session.run(None, {"ids": ids[:, at : at + WINDOW]}) for at in range(0, ids.size, WINDOW)]

    def score(texts):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(read, texts))

    return score
