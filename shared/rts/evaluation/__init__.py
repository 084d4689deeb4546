"""Measuring: metrics, labelled files, leave-one-domain-out, and the paper's experiments."""
