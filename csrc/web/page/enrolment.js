// Cuts a stream into takes at its pauses, so that nobody has to tap the screen while speaking.

export const TAKES = 3;
// Longer than people pause between the words of a phrase.
const PAUSE_SECONDS = 1;
// A take with no speech also ends, so that the core can say what is wrong with it.
const LONGEST_WAIT_SECONDS = 8;
const LONGEST_SPEECH_SECONDS = 20;

export class Enrolment {
  takes = 0;
  #core;
  #rate;
  #frames = 0;
  #samplesSinceSpeech = 0;

  constructor(core, rate) {
    this.#core = core;
    this.#rate = rate;
    core.startEnrolling(rate);
  }

  // Returns whether the take is over.
  feed(pcm) {
    const frames = this.#core.enrol(pcm);
    this.#samplesSinceSpeech = frames === this.#frames ? this.#samplesSinceSpeech + pcm.length : 0;
    this.#frames = frames;
    const patience = frames ? PAUSE_SECONDS : LONGEST_WAIT_SECONDS;
    // A second is a hundred frames.
    return this.#samplesSinceSpeech >= patience * this.#rate || frames >= LONGEST_SPEECH_SECONDS * 100;
  }

  // Returns the speaker's file after the last take, and null before. After a Fault, more takes may follow.
  endTake() {
    this.#frames = 0;
    this.#samplesSinceSpeech = 0;
    this.#core.endTake();
    this.takes++;
    return this.takes >= TAKES ? this.#core.finishEnrolling() : null;
  }
}
