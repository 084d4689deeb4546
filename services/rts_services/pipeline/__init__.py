"""The disposable side of the queue: the Celery chain, and the batches that it passes along."""
