"""Gaussian mixtures, and the mathematics on them. Nothing here reads a file or audio."""
