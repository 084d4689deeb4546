"""The term model: learned weights for n-grams, summed clause by clause. docs/method.md has the formulas."""
