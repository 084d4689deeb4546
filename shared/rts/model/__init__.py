"""Term statistics: what they are, how they are applied, and how they are trained."""
