"""From characters to tokens, clauses and n-grams, a whole batch at a time."""
