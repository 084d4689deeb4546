"""The processes of RTS and its command line."""
