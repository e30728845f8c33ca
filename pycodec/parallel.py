"""The workers that `sweep` and other batch functions take."""

from pycodec.support.workers import Workers, open_workers

__all__ = ["Workers", "open_workers"]
