"""The one reader of users' text tables: trial lists, score files and Kaldi lists."""

from pycodec.support.text.columns import SEGMENTS, UTT2SPK, UTTERANCE, WAV_SCP, Column, number
from pycodec.support.text.fields import quote
from pycodec.support.text.tables import read_table

__all__ = ["SEGMENTS", "UTT2SPK", "UTTERANCE", "WAV_SCP", "Column", "number", "quote", "read_table"]
