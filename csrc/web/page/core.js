// The C core, through ../bridge.c. It knows nothing of microphones or of the page.

const Q16 = 65536;
const HOPS_A_SECOND = 100;
const REPORT_WORDS = 6;

// Its message is one of the names in bridge.c or in messages.js.
export class Fault extends Error {}

export class Core {
  #calls;
  #inbox;

  // `wasm` and `ubm` are the two files' bytes.
  static async open(wasm, ubm) {
    const { instance } = await WebAssembly.instantiate(wasm);
    return new Core(instance.exports, ubm);
  }

  constructor(calls, ubm) {
    this.#calls = calls;
    this.#inbox = new Uint8Array(calls.memory.buffer, calls.inbox_address(), calls.inbox_size());
    this.#check(calls.open_ubm(this.#send(ubm)));
  }

  checkSize(bytes) {
    if (bytes > this.#inbox.length) throw new Fault("too large");
  }

  addSpeaker(file) {
    this.#check(this.#calls.add_speaker(this.#send(file)));
  }

  forgetSpeakers() {
    this.#calls.forget_speakers();
  }

  startEnrolling(rate) {
    this.#check(this.#calls.enroller_start(rate));
  }

  // `pcm` is an Int16Array. Returns the frames of speech in this take so far.
  enrol(pcm) {
    return this.#calls.enroller_feed(this.#send(pcm));
  }

  endTake() {
    this.#check(this.#calls.enroller_end_take());
  }

  // Returns the speaker's file.
  finishEnrolling() {
    this.#check(this.#calls.enroller_finish());
    return this.#inbox.slice(0, this.#calls.enroller_file_size());
  }

  startListening(rate) {
    this.#check(this.#calls.listener_start(rate));
  }

  // Returns the utterances that ended in `pcm`. Speakers are numbered in the order that they were added.
  listen(pcm) {
    const utterances = [];
    this.#calls.listener_feed(this.#send(pcm));
    for (let address; (address = this.#calls.listener_next()); ) {
      const report = new Int32Array(this.#calls.memory.buffer, address, REPORT_WORDS);
      const [start, end, speaker, accepted, score, threshold] = report;
      utterances.push({
        start: start / HOPS_A_SECOND,
        end: end / HOPS_A_SECOND,
        speaker: accepted ? speaker : null,
        score: score / Q16,
        threshold: threshold / Q16,
      });
    }
    return utterances;
  }

  // Copies a typed array into the inbox, and returns its length.
  #send(values) {
    this.checkSize(values.byteLength);
    this.#inbox.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    return values.length;
  }

  #check(address) {
    if (!address) return;
    const text = new Uint8Array(this.#calls.memory.buffer, address);
    throw new Fault(new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
  }
}
