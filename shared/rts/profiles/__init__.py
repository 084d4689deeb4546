"""What differs between the profiles, `paper` and the learned `rts`, inside the five stages."""
