// Runs on the audio thread. Passes on the microphone as 16-bit samples, about 40 ms at a time.

const CHUNK_SAMPLES = 2048;

class Capture extends AudioWorkletProcessor {
  #chunk = new Int16Array(CHUNK_SAMPLES);
  #filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#chunk[this.#filled++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
      if (this.#filled === CHUNK_SAMPLES) {
        this.port.postMessage(this.#chunk);
        this.#filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
