// What each Fault means to the person who holds the phone.

import { Fault } from "core.js";

const MESSAGES = {
  "insecure origin":
    "Browsers offer the microphone only to a secure origin: HTTPS, or localhost. For an Android phone, " +
    "connect it by USB, run “adb reverse tcp:8000 tcp:8000”, and open http://127.0.0.1:8000.",
  "microphone refused":
    "The microphone was refused. Allow it for this page in the browser’s site settings, " +
    "and for the browser in the system’s privacy settings. Then try again.",
  "no microphone": "No microphone was found. Connect one, and try again.",
  "microphone busy": "The microphone could not be started. Close any other program that uses it, and try again.",
  "microphone unsupported": "This browser cannot record from this microphone. Try a newer browser.",
  "microphone lost": "The microphone was disconnected, or its permission was withdrawn.",

  "too quiet": "That was too quiet. Come closer, or raise the boost.",
  clipped: "That was too loud. Move away, or lower the boost.",
  "too little speech": "That was too little speech. Say the whole phrase again.",
  "not speech": "That did not sound like speech. Say the phrase again.",
  "other voice": "That was unlike the earlier takes. Say the same words again, or cancel and start over.",

  "no name": "Give the speaker a name.",
  "bad name": "A name must be one line of plain text.",
  "long name": "That name is too long. The limit is 200 bytes.",
  "name taken": "There is already a speaker of that name. Remove that one first, or use another name.",
  full: "This page can hold no more speakers. Remove one first.",

  "wrong kind": "This is not a speaker file. “pycodec enroll” makes them.",
  "too large": "This is too large to be a speaker file for this page.",
  "newer version": "This was written by a later release of pycodec.",
  damaged: "This file is damaged or cut short.",
  invalid: "This file breaks the rules of the speaker format.",
  "wrong ubm": "This speaker was made with another UBM. Enrol it again with the default one.",
  recalibrated: "This speaker was made with a recalibrated UBM, whose thresholds this page does not have.",
  unsupported: "This page takes only compressed voiceprints. Enrol this speaker again with no options.",
  "plain model": "This speaker is a plain model, and listening needs a voiceprint. Enrol it again with no options.",
};

export function explain(error) {
  return (error instanceof Fault && MESSAGES[error.message]) || `Something went wrong: ${error.message}`;
}
