"""The project's model-written list of graded opinion words, as hints for training.

A grade is not a weight. Training learns from the reviews what each grade is worth, plain and negated, and
each word's own weight is added to that. So a word that the reviews never hold still counts for something.
"""

import numpy as np

from rts.arrays import Array, sizes_of
from rts.text.ngrams import NEGATED, SUPPOSED, ngrams_of
from rts.text.tokens import split
from rts.training.written import graded_words

HINTS = 4 * 7  # Plain words, negated words, supposed words and phrases, by grade from -3 to 3


def graded_keys() -> tuple[Array, Array, Array]:
    """Sorted n-gram keys, with each one's hint number and the size of its grade."""
    entries = graded_words()
    tokens = split([entry for entry, _ in entries])
    grades, words = np.array([grade for _, grade in entries]), sizes_of(tokens.offsets) - 1
    keys = ngrams_of(tokens).keys[np.clip(words - 1, 0, 2), tokens.offsets[1:] - 2]
    single, phrase = words == 1, (words == 2) | (words == 3)
    forms = [keys[single], keys[single] ^ NEGATED, keys[single] ^ SUPPOSED, keys[phrase]]
    all_grades = [grades[single]] * 3 + [grades[phrase]]
    hints = np.concatenate([7 * form + 3 + its for form, its in enumerate(all_grades)])
    keys, first = np.unique(np.concatenate(forms), return_index=True)
    return keys, hints[first], np.abs(np.concatenate(all_grades))[first]
