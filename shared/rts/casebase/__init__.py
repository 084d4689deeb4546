"""Labelled cases: their indexes, the two engines that search them, and their versions."""
