"""From characters to tokens, clauses and n-grams; and the names and language in a text."""
