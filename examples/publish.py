"""Publish from Python, and read the results back.

python examples/publish.py
"""

import rts

posts = [
    {"text": "The Norvane is a joy to use.", "targets": ["Norvane"], "channel": "python"},
    {"text": "Mine broke in a week. A waste of money.", "url": "https://blog.example/1", "channel": "python"},
]

with rts.Subscriber("python.#", after="now") as results, rts.Publisher() as publisher:
    receipt = publisher.publish_many(posts)  # Once this returns, each document will get its result.
    print(f"{receipt.accepted} accepted, {receipt.repeats} repeats")
    for _, result in zip(range(receipt.accepted), results, strict=False):
        print(result.label, result.text)
