"""Publish with kombu, in JSON and in msgpack, to the queue `rts.documents` on RTS's own Redis.

python examples/kombu_producer.py "$RTS_REDIS_URL"
"""

import sys

from kombu import Connection

with Connection(sys.argv[1]) as connection, connection.Producer() as producer:
    for serializer, text in [("json", "A lovely, quiet hotel."), ("msgpack", "The soup was cold and awful.")]:
        item = {"text": text, "channel": "kombu", "sent_as": serializer}
        producer.publish(item, routing_key="rts.documents", serializer=serializer, retry=True)
