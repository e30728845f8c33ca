"""Make a speaker model from speech. Three takes of a passphrase are enough, or 20 s of free speech.

examples:
  pycodec enroll monday.wav friday.wav -o alice.spk
  pycodec enroll alice/ -o alice.spk --bytes 255
  pycodec enroll today.wav --update alice.spk -o alice.spk --force
  pycodec enroll bob.wav -o staff.bank --name bob
  pycodec enroll --each speakers/ -o models/ --bits 3 --max-components 768
"""

import argparse
from pathlib import Path

from pycodec.cli import options
from pycodec.cli.destinations import Destination, destination_of
from pycodec.cli.output import add_json, add_output, report
from pycodec.corpus.listing import by_speaker
from pycodec.errors import PycodecError, require
from pycodec.model.thresholds import Strictness
from pycodec.model.ubm import Ubm
from pycodec.pipeline.enrolment import NOTABLE_CLIPPING, Enrolled, Recipe, enrol_each, enrol_one, speech_of
from pycodec.pipeline.evidence import ENOUGH_SECONDS, ENOUGH_TAKES, Method
from pycodec.store.bank_file import is_bank

_ADVISED = f"{ENOUGH_SECONDS:g} s, or {ENOUGH_TAKES} takes of a passphrase"


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_recordings(parser)
    parser.add_argument(
        "--each", action="store_true", help="one model for each file, subfolder or Kaldi speaker"
    )
    add_output(parser, "the .spk file, or with --each a folder, or a bank")
    parser.add_argument("--name", help="the speaker's name, when the output is a bank")
    parser.add_argument(
        "--same-speaker", action="store_true", help="vouch that recordings which differ are of one person"
    )
    group = parser.add_argument_group("adding speech to a speaker, which it must verify as")
    group.add_argument("--update", type=Path, metavar="SPEAKER", help="a .spk file, or with --name a bank")
    options.add_strictness(group)
    parser.set_defaults(updates="update")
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
        "enough": enrolled.enough,
        "clipped": enrolled.clipped_share,
    }


def _recipe(args: argparse.Namespace, ubm: Ubm) -> Recipe:
    method = Method(
        args.relevance, args.adapt_weights, args.adapt_variances, args.alone, not args.no_compensation
    )
    return Recipe(ubm, method, options.codec_of(args), same_speaker=args.same_speaker)


def _enrol_one(args: argparse.Namespace, destination: Destination) -> int:
    ubm = destination.ubm
    update = None
    if args.update:
        # Most enrolments are no update, and start faster without this.
        from pycodec.pipeline.updating import plan_update

        given = ubm if args.ubm or is_bank(args.output) else None
        name = args.name if is_bank(args.update) else None
        update, ubm = plan_update(args.update, name, given, options.strictness_of(args))
    recipe = _recipe(args, ubm)
    utterances = options.utterances_of(args, args.audio, ubm)
    destination.check(args.name)
    speech = speech_of(", ".join(map(str, args.audio[:3])), utterances, args.same_speaker)
    enrolled = enrol_one(recipe, speech, update)
    facts = _save(destination, args.name, enrolled)
    text = f"{args.output}: {len(enrolled.data):,} bytes, from {enrolled.speech_seconds:.1f} s of speech"
    if update and update.ubm.id == ubm.id:
        text += " in all"
    else:
        text += ": enough" if enrolled.enough else f": usable, but {_ADVISED}, would be more reliable"
    if update and update.ubm.id != ubm.id:
        text += "; it has moved to another UBM, so only the new speech counts"
    report(args, facts, text)
    return 0


def _enrol_each(args: argparse.Namespace, destination: Destination) -> int:
    recipe = _recipe(args, destination.ubm)
    speakers = by_speaker(options.utterances_of(args, args.audio, recipe.ubm))
    failures = options.Failures(speech_needed=True)
    destination.prepare()
    for name in list(speakers):
        try:
            destination.check(name)
        except (PycodecError, OSError) as error:
            failures(error)
            del speakers[name]
    saved = []
    with options.workers_of(args) as workers:
        for result in enrol_each(recipe, speakers, workers):
            if isinstance(result, Enrolled):
                saved.append({"name": result.name} | _save(destination, result.name, result))
            else:
                failures(result)
    text = f"{args.output}: {len(saved):,} speakers enrolled, {len(failures.errors):,} failed"
    if scant := sum(not facts["enough"] for facts in saved):
        text += f"; {scant:,} have under the advised {_ADVISED}"
    report(args, {"speakers": saved, "errors": failures.errors}, text)
    return failures.status


def run(args: argparse.Namespace) -> int:
    require(not (args.update and args.each), "--update is for one speaker, and does not go with --each")
    if not args.update:
        require(
            options.strictness_of(args) == Strictness(), "--false-accept and --threshold go with --update"
        )
    destination = destination_of(args)
    return _enrol_each(args, destination) if args.each else _enrol_one(args, destination)
