"""Make a speaker model from speech. Three takes of a passphrase are enough, or 20 s of free speech.

examples:
  pycodec enroll monday.wav friday.wav -o alice.spk
  pycodec enroll alice/ -o alice.spk --bytes 255
  pycodec enroll bob.wav -o staff.bank --name bob
  pycodec enroll --each speakers/ -o models/ --bits 3 --max-components 768
"""

import argparse

from pycodec.cli import options
from pycodec.cli.destinations import Destination, destination_of
from pycodec.cli.output import add_json, add_output, report
from pycodec.corpus.listing import by_speaker
from pycodec.errors import PycodecError
from pycodec.pipeline.enrolment import NOTABLE_CLIPPING, Enrolled, enrol_each, enrol_one
from pycodec.pipeline.evidence import ENOUGH_SECONDS, Method


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_recordings(parser)
    parser.add_argument(
        "--each", action="store_true", help="one model for each file, subfolder or Kaldi speaker"
    )
    add_output(parser, "the .spk file, or with --each a folder, or a bank")
    parser.add_argument("--name", help="the speaker's name, when the output is a bank")
    options.add_codec(parser)
    group = parser.add_argument_group("model (default: MAP of the means)")
    group.add_argument(
        "--relevance", type=float, metavar="R", help="MAP's factor (default 3, or 16 for plain MAP)"
    )
    group.add_argument("--adapt-weights", action="store_true", help="adapt the weights too")
    group.add_argument("--adapt-variances", action="store_true", help="adapt the variances too")
    group.add_argument("--no-compensation", action="store_true", help="plain MAP, whatever the UBM offers")
    group.add_argument(
        "--alone", type=int, metavar="M", help="train a GMM of M Gaussians on this speech alone"
    )
    for add in (options.add_ubm, options.add_corpus, options.add_workers, add_json):
        add(parser)


def _save(destination: Destination, name: str, enrolled: Enrolled) -> dict[str, object]:
    path = destination.save(name, enrolled.data)
    for reason in enrolled.skipped:
        options.warn(f"left out {reason}")
    if enrolled.clipped_share >= NOTABLE_CLIPPING:
        options.warn(
            f"{path}: {enrolled.clipped_share:.1%} of the samples are clipped; record at a lower level"
        )
    return {
        "output": str(path),
        "bytes": len(enrolled.data),
        "speech_seconds": enrolled.speech_seconds,
        "enough": enrolled.speech_seconds >= ENOUGH_SECONDS,
        "clipped": enrolled.clipped_share,
    }


def run(args: argparse.Namespace) -> int:
    destination = destination_of(args)
    ubm = destination.ubm
    codec = options.codec_of(args)
    method = Method(
        args.relevance, args.adapt_weights, args.adapt_variances, args.alone, not args.no_compensation
    )
    utterances = options.utterances_of(args, args.audio, ubm)
    if not args.each:
        destination.check(args.name)
        named = ", ".join(map(str, args.audio[:3])), [one.source for one in utterances]
        facts = _save(destination, args.name, enrol_one(ubm, method, codec, named))
        verdict = "enough" if facts["enough"] else f"usable, but {ENOUGH_SECONDS:g} s would be more reliable"
        amount = f"{facts['bytes']:,} bytes, from {facts['speech_seconds']:.1f} s of speech"
        report(args, facts, f"{args.output}: {amount}: {verdict}")
        return 0

    failures, speakers, saved = options.Failures(speech_needed=True), by_speaker(utterances), []
    destination.prepare()
    for name in list(speakers):
        try:
            destination.check(name)
        except (PycodecError, OSError) as error:
            failures(error)
            del speakers[name]
    with options.workers_of(args) as workers:
        for result in enrol_each(ubm, method, codec, speakers, workers):
            if isinstance(result, Enrolled):
                saved.append({"name": result.name} | _save(destination, result.name, result))
            else:
                failures(result)
    text = f"{args.output}: {len(saved):,} speakers enrolled, {len(failures.errors):,} failed"
    if scant := sum(not facts["enough"] for facts in saved):
        text += f"; {scant:,} have under the advised {ENOUGH_SECONDS:g} s of speech"
    report(args, {"speakers": saved, "errors": failures.errors}, text)
    return failures.status
