"""Builds the indexes of a version. A classifier needs this when its cases or its release have changed."""
