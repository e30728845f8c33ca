"""Two recordings, and no speaker file in between."""

from pycodec.codec.speaker import Codec
from pycodec.corpus.sources import Source
from pycodec.errors import naming
from pycodec.model.thresholds import Strictness
from pycodec.pipeline.evidence import Evidence
from pycodec.pipeline.recording import Recording
from pycodec.pipeline.verification import Claim, Decision
from pycodec.store.ubms import UbmLike, as_ubm


def compare(
    first: Source,
    second: Source,
    ubm: UbmLike = None,
    *,
    false_accept: float | None = None,
    threshold: float | None = None,
    channel: int | None = None,
) -> Decision:
    """Whether two recordings are of one person: the one with more speech is enrolled, and the other verified.

    Example:
        if pycodec.compare("monday.wav", "friday.wav"):
            print("the same person")
    """
    strictness = Strictness(false_accept, threshold)
    ubm = as_ubm(ubm)
    strictness.required_score(ubm)
    recordings = [Recording(ubm, source, channel) for source in (first, second)]
    heard = [(recording, recording.read()) for recording in recordings]
    heard.sort(key=lambda one: len(one[1].frames), reverse=True)
    (enrolled, enrolment), (tested, test) = heard
    evidence = Evidence(ubm)
    evidence.add(enrolment)
    with naming(enrolled):
        claim = Claim(evidence.speaker().encode(Codec()), ubm, strictness)
    with naming(tested):
        return claim.decide(claim.scorer.score_blocks([test]))
