"""The durable side of the queue, in Redis: intake, work in flight, results, subscriptions, dead letters."""
