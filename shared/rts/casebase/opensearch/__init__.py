"""The case base in OpenSearch."""

from rts.casebase.opensearch.client import connect, create_index, outages
from rts.casebase.opensearch.versions import OpenSearchCases

__all__ = ["OpenSearchCases", "connect", "create_index", "outages"]
