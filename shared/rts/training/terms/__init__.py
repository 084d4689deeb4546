"""Trains the term model."""
