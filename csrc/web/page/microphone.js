// The microphone, as mono 16-bit samples at one rate.

import { Fault } from "core.js";

// The core takes this rate, and most microphones give it. The browser resamples any other, such as 44,100.
export const RATE = 48000;
// These three are made for calls. They change a voice, and change it differently from take to take.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const FAULTS = {
  NotAllowedError: "microphone refused",
  SecurityError: "microphone refused",
  NotFoundError: "no microphone",
  NotReadableError: "microphone busy",
  AbortError: "microphone busy",
  NotSupportedError: "microphone unsupported",
};

export function checkMicrophoneIsOffered() {
  if (!isSecureContext) throw new Fault("insecure origin");
  if (!navigator.mediaDevices || !window.AudioWorkletNode) throw new Fault("microphone unsupported");
}

// For one use: `open`, and then `close`, which may come while the browser is still asking for permission.
export class Microphone {
  #context = new AudioContext({ sampleRate: RATE });
  #boost = new GainNode(this.#context, { channelCount: 1, channelCountMode: "explicit" });
  #tracks = [];
  #isClosed = false;

  set boostDecibels(decibels) {
    this.#boost.gain.value = 10 ** (decibels / 20);
  }

  async open(onSamples, onLost) {
    try {
      await this.#context.audioWorklet.addModule(import.meta.resolve("capture.js"));
      const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
      this.#tracks = stream.getTracks();
      if (this.#isClosed) return this.#stopTracks();
      const capture = new AudioWorkletNode(this.#context, "capture");
      capture.port.onmessage = ({ data }) => this.#isClosed || onSamples(data);
      this.#tracks[0].onended = onLost;
      // The output is silent. It is connected because some browsers run only what leads to it.
      const source = this.#context.createMediaStreamSource(stream);
      source.connect(this.#boost).connect(capture).connect(this.#context.destination);
      await this.#context.resume();
    } catch (error) {
      if (!this.#isClosed) throw error.name in FAULTS ? new Fault(FAULTS[error.name]) : error;
    }
  }

  close() {
    this.#isClosed = true;
    this.#stopTracks();
    this.#context.close();
  }

  #stopTracks() {
    for (const track of this.#tracks) track.stop();
  }
}
