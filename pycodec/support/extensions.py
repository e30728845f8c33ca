"""The file extensions that pycodec knows."""


def _suffixes(extensions: str) -> frozenset[str]:
    return frozenset(f".{extension}" for extension in extensions.split())


# Files that a folder of recordings is searched for.
AUDIO_SUFFIXES = _suffixes(
    "3gp aac aif aifc aiff amr au caf flac gsm m4a mka mp2 mp3 mp4 nist oga ogg opus rf64 snd sph spx w64 wav"
    " wave webm wma wv"
)
# Bare samples, which cannot be read until the user states their format.
HEADERLESS_SUFFIXES = _suffixes("al alaw f32 mulaw pcm raw s16 sb sw ub ul ulaw uw")
# Endings that are no part of an id. The list is closed, because the end of `take.1` or `john.doe` is.
ID_SUFFIXES = (
    AUDIO_SUFFIXES
    | HEADERLESS_SUFFIXES
    | _suffixes("ac3 ape awb m4b mkv mov voc wv1 wv2")
    | _suffixes("gmm htk mfc mfcc npy npz spk")
)
