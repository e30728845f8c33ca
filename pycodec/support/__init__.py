"""Limits, ids, atomic files, text tables and workers. Nothing here knows of speech."""
