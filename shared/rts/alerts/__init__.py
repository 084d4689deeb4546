"""Rules that send matching results, or news that a brand's negative share has risen, to a receiver."""
