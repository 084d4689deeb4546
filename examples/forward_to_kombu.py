"""Forward a named subscription to the kombu topic exchange `sentiment`, with each topic as the routing key.

python examples/forward_to_kombu.py amqp://localhost '*.negative.#'
"""

import sys

import msgspec
from kombu import Connection, Exchange

import rts

broker, pattern = sys.argv[1:]
exchange = Exchange("sentiment", type="topic")

with (
    Connection(broker, transport_options={"confirm_publish": True}) as connection,
    connection.Producer(exchange=exchange) as producer,
    rts.Subscriber(pattern, name=f"kombu {pattern}") as results,
):
    for result in results:  # Each is acknowledged only after it was published.
        producer.publish(msgspec.to_builtins(result), routing_key=result.topic, serializer="json", retry=True)
