"""Trains the models. Nothing that scores imports this."""
