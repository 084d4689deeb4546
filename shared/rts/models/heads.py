"""What the encoder's six numbers for each word piece mean. All are logits."""

# Averaged over a passage: positive against negative, opinion against none, and mixed against one-sided.
POLARITY, OPINION, MIXED = 0, 1, 2
OF_TEXT = 3  # How many those are. The student gives only these.
# Averaged over the mentions of a target: the first two again, for that target.
TARGET_POLARITY, TARGET_OPINION = 3, 4
# For each word piece: whether it names something that is praised or faulted.
ASPECT = 5
COUNT = 6

MAX_PIECES = 256  # In one passage
WIDTH = 384  # Of a passage's vector
