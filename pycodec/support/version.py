"""The version of the library. File formats have their own."""

__version__ = "0.1.0"
