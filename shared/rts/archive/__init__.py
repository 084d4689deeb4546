"""Results kept in OpenSearch for a stated time: opposing views on a subject, and sentiment over time."""
