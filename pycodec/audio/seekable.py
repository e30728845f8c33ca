"""Open files, pipes and commands' output as files that can be read more than once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from pycodec.errors import AudioError, LimitError
from pycodec.support.files import scratch_file
from pycodec.support.limits import MAX_PIPED_BYTES

_COPY_BYTES = 1 << 20
_QUOTED_CHARACTERS = 300


@contextmanager
def seekable(file: BinaryIO) -> Iterator[BinaryIO]:
    """The file itself, or a temporary copy of a pipe."""
    # Python 3.10's spooled temporary files can seek, but do not say so.
    if not hasattr(file, "seekable") or file.seekable():
        yield file
        return
    with scratch_file() as copy:
        while data := file.read(_COPY_BYTES):
            copy.write(data)
            if copy.tell() > MAX_PIPED_BYTES:
                raise LimitError(
                    f"a pipe may bring at most {MAX_PIPED_BYTES} bytes; save the audio as a file"
                )
        yield copy


@contextmanager
def output_of(command: str) -> Iterator[BinaryIO]:
    import subprocess

    with scratch_file() as output:
        done = subprocess.run(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip()
            raise AudioError(f"the command failed: {complaint[-_QUOTED_CHARACTERS:]}")
        yield output
