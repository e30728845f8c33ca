"""The manual's figures for takes, updates, microphones' rates and matching on a card.

usage: python -m bench.device_enrolment ../shared/speech/phrase [MORE_TRIAL_SETS...]
"""

import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from pycodec._gmmc import ffi, lib

import pycodec
from pycodec import native
from pycodec.device.matching import attempt_message
from pycodec.native import Q16
from tests.lock.core import RATE, DeviceEnroller, card_score, device_verify, pcm_of

UBM = pycodec.Ubm.default()
MOST_IMPOSTORS = 400


def shares(statuses):
    counts = Counter(ffi.string(ffi.cast("gmmc_status", status)) for status in statuses)
    return ", ".join(f"{name} {count / len(statuses):.1%}" for name, count in counts.most_common())


def enrolled(takes):
    enroller = DeviceEnroller(UBM)
    return enroller, [enroller.take(pcm) for pcm in takes]


def voiceprint_of(takes):
    statistics = native.VoiceStatistics(UBM.core)
    for pcm in takes:
        stream = native.CoreStream(UBM.core, pooling=True)
        frames = stream.feed(pcm)
        statistics.add(frames, stream.select(frames), stream.take_pool())
    return statistics.voiceprint()


def report_cosines(takes):
    """Of each speaker's second and third takes with the earlier ones, for the constants in enroller.c."""
    cosines = []
    for each in takes.values():
        for count in range(1, min(3, len(each))):
            earlier = voiceprint_of(each[:count])
            gallery = native.Gallery(UBM.core, [earlier.file(*earlier.plan(512))], ["takes"])
            cosines.append(gallery.compare(voiceprint_of([each[count]])).cosines[:, 0])
    shifts, vectors = np.nanpercentile(cosines, 2, axis=0)
    print(f"  2% of own takes have a cosine under {vectors:.2f} for vectors, or {shifts:.2f} for shifts")


def report_takes(takes, tests, trials):
    if not takes:
        return
    report_cosines(takes)
    print("  a speaker's own takes:", shares([one for each in takes.values() for one in enrolled(each)[1]]))
    others = [(model, test) for model, test, is_target in trials if not is_target]
    step = max(1, len(others) // MOST_IMPOSTORS)
    thirds = [enrolled([*takes[model][:2], tests[test]])[1][-1] for model, test in others[::step]]
    print("  a third take by somebody else:", shares(thirds))


def report_updates(models, tests, trials):
    enrollers = {name: enrolled([pcm])[0] for name, pcm in tests.items()}
    for who, wanted in ("the speaker", True), ("an impostor", False):
        pairs = [(model, test) for model, test, is_target in trials if is_target == wanted]
        taken = [enrollers[test].finish(update=models[model])[0] == lib.GMMC_OK for model, test in pairs]
        print(f"  updates taken from one test by {who}: {np.mean(taken):.2%}")


def report_errors(title, accepts, trials):
    accepted = np.array([accepts(model, test) for model, test, _ in trials])
    is_target = np.array([is_target for _, _, is_target in trials])
    false_accepts = accepted[~is_target].mean()
    print(f"  {title}: false accepts {false_accepts:.2%}, false rejects {1 - accepted[is_target].mean():.1%}")


def report_card(models, paths, trials):
    messages = {}
    whole = {}
    identifier = pycodec.Identifier(models)
    for name, path in paths.items():
        with suppress(pycodec.TooLittleSpeechError):
            messages[name] = attempt_message(UBM, path)
            ranked = identifier.identify(path, top=len(models)).candidates
            whole |= {(one.name, name): one.score for one in ranked}
    threshold = UBM.core.threshold(True, 100)

    def on_card(model, test):
        return test in messages and card_score(UBM, models[model], messages[test]) >= threshold

    report_errors("verify", lambda *trial: whole.get(trial, -np.inf) >= threshold, trials)
    report_errors("on the card", on_card, trials)
    near = [
        (model, test) for model, test, _ in trials if abs(whole.get((model, test), np.inf) - threshold) < 2
    ]
    change = np.array(
        [card_score(UBM, models[model], messages[test]) - whole[model, test] for model, test in near]
    )
    print(f"  near the threshold, the card's score is verify's {change.mean():+.2f} ± {change.std():.2f}")


def report_rates(models, paths, trials):
    targets = [(model, test) for model, test, is_target in trials if is_target][::5]

    def scores(rate):
        found = [
            device_verify(UBM, models[model], pcm_of(paths[test], rate), rate) for model, test in targets
        ]
        return np.array([decision.score_q16 / Q16 for _, decision in found])

    usual = scores(RATE)
    for rate in 16000, 32000, 48000:
        change = scores(rate) - usual
        print(f"  true speakers' scores at {rate} Hz: {change.mean():+.2f} ± {change.std():.2f}", end="")
        print(f", where they are {usual.mean():.2f} ± {usual.std():.2f}")


def main(*folders):
    for folder in map(Path, folders):
        print(folder.name)
        lines = map(str.split, (folder / "trials.txt").read_text().splitlines())
        trials = [(model, test, label == "target") for model, test, label in lines]
        enrolments = {path.stem: path for path in sorted((folder / "enroll").iterdir())}
        models = {name: pycodec.enroll(path) for name, path in enrolments.items()}
        takes = {
            name: [pcm_of(take) for take in sorted(path.iterdir())]
            for name, path in enrolments.items()
            if path.is_dir()
        }
        paths = {path.stem: path for path in sorted((folder / "test").iterdir())}
        tests = {name: pcm_of(path) for name, path in paths.items()}
        report_takes(takes, tests, trials)
        report_updates(models, tests, trials)
        report_card(models, paths, trials)
        report_rates(models, paths, trials)


if __name__ == "__main__":
    main(*sys.argv[1:])
