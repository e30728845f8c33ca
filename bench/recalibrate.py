"""Refits a UBM's calibration for the worst of several trial sets. Its id and its speakers stay as they are.

usage: python bench/recalibrate.py UBM SET...
"""

import sys
from pathlib import Path

from pycodec import Ubm
from pycodec.parallel import open_workers
from pycodec.support.files import write_atomically
from pycodec.training import trial_sets

if __name__ == "__main__":
    path, *folders = map(Path, sys.argv[1:])
    with open_workers(None, processes=True, progress=True) as workers:
        write_atomically(path, trial_sets.calibrated_on(Ubm.load(path), folders, workers).data)
