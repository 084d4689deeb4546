"""The five stages. The embedded classifier and the workers call these same functions."""

from rts.stages.form_query import form_query
from rts.stages.rank_domains import rank_domains
from rts.stages.retrieve import retrieve
from rts.stages.score import score
from rts.stages.tokenize import tokenize

__all__ = ["form_query", "rank_domains", "retrieve", "score", "tokenize"]
