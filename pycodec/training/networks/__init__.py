"""Trains the two networks of the bundled UBM. Only this package needs PyTorch."""
