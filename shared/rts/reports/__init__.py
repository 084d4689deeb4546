"""Counts, themes and changes, for the report, the page and the alerts.

A `Source` gives plain tallies, from results in memory or from the archive. All else is built on those.
"""
