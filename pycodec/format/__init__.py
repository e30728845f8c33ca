"""File layouts and section tags: bytes in, plain records out."""
