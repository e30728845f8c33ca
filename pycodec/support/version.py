"""The version of the library, and where it runs. File formats have their own versions."""

__version__ = "0.1.0"

PLATFORMS = "pycodec supports Linux and macOS, on x86-64 and 64-bit Arm. On Windows, use it inside WSL."
