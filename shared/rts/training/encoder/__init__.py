"""Fine-tunes the encoder. Only `finetune` and `export` need the `train` extra."""
