"""The three private methods of kombu that the chain overrides."""

from rts import Publisher
from rts.bus.broker import Broker, queue_of
from rts_services.pipeline import chain
from tests.faults.catalogue import JUNK


def leased(bench):
    Publisher(bench.url).publish("A document.")
    return bench.acquire().lease


def test_a_full_redis_takes_a_message_and_needs_no_binding(bench):
    lease, broker = leased(bench), Broker(bench.url)
    bench.redis.config_set("maxmemory", 1)
    broker.put(lease, b"payload")
    app = chain.application(bench.settings)
    with app.connection_for_read() as connection:
        app.amqp.queues[queue_of("tokenizer")](connection).declare()
    chain.send(app, lease, bench.settings)
    assert broker.survey([lease])[0] == [("waiting", "tokenizer")]
    assert bench.redis.keys("_kombu*") == []


def test_junk_in_a_queue_is_passed_over(bench):
    lease, app, received = leased(bench), chain.application(bench.settings), []
    bench.redis.lpush(queue_of("tokenizer"), *JUNK)
    chain.send(app, lease, bench.settings)
    queue = app.amqp.queues[queue_of("tokenizer")]
    with (
        app.connection_for_read() as connection,
        connection.Consumer(queue, on_message=received.append, accept=["msgpack"], no_ack=True),
    ):
        connection.drain_events(timeout=60)
    assert [message.payload[0][0]["first"] for message in received] == [lease.first]
