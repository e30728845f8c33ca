"""Decoding, channels and level. Nothing here knows of models."""
