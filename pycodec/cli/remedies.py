"""An error as the command words it: the library's cause, then the flag that gets past it."""

import shlex

from pycodec.errors import PycodecError, Remedy

ADVICE = {
    Remedy.CALIBRATE: "run `pycodec calibrate`, or pass --threshold",
    Remedy.CHOOSE_A_CHANNEL: "choose one with --channel",
    Remedy.CHOOSE_A_READER: "--reader must name one of them",
    Remedy.CHOOSE_A_SPEAKER: "choose one with --name",
    Remedy.COMPRESS: "encode it with --bytes or --bits",
    Remedy.COMPRESS_WHOLE: "use encode --bits",
    Remedy.ENROL_AGAIN: "enrol the speaker again: pycodec enroll AUDIO --ubm {path} -o NEW.spk",
    Remedy.ERASE: "pass --force to erase it",
    Remedy.GIVE_AN_ADDRESS: "give one with --address",
    Remedy.GIVE_THE_PIN: "it may need --pin",
    Remedy.GUARD_OR_PUBLISH: "pass --pin, or --public to let anyone read it",
    Remedy.GUARD_THE_FILE: "erase the file, guard it with the card's own tools, or pass --public",
    Remedy.LEAVE_ROOM: "leave some with --room",
    Remedy.MATCH_THE_SECTOR: "remake the image with that --sector",
    Remedy.NAME_A_DEBUGGER: "--debugger names one elsewhere",
    Remedy.NAME_THE_TRIALS: "name the list with --trials",
    Remedy.NAME_THE_UBM: "pass that one with --ubm",
    Remedy.ONE_PERSON: "--each makes a model of each person, and --same-speaker vouches that there is one",
    Remedy.OVERWRITE_FLASH: "pass --force to replace what is there",
    Remedy.REPLACE: "pass --force to replace it",
    Remedy.RUN_COMMANDS: "pass --run-commands to run it",
    Remedy.STATE_THE_FORMAT: "state its format with --raw, such as --raw s16le:16000",
    Remedy.USE_ANOTHER_FILE: "use another --file-id, or `pycodec card erase` first",
    Remedy.USE_BITS: "use --bits",
    Remedy.USE_PROXY: "use --route proxy",
}


def explain(error: BaseException) -> str:
    if isinstance(error, PycodecError) and error.remedy:
        advice = ADVICE[error.remedy].format(path=shlex.quote(error.remedy_path))
        return f"{error}; {advice}"
    return str(error)
