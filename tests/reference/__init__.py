"""A slow, plain reading of formats/SPEC.md and FRONTEND.md. It shares no code with pycodec."""
