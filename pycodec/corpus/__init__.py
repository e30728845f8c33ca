"""Listings of recordings, and what counts as one."""
