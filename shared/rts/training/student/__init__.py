"""Distils the English encoder into the student, a small recurrent network."""
