// The named speakers that the core listens for. Names follow the rules of pycodec/support/names.py.

import { Fault } from "core.js";

const MAX_NAME_BYTES = 200;
const CONTROL_OR_SURROGATE = /[\p{Cc}\p{Cs}]/u;
const NEEDS_ESCAPE = /^\.|[/\\]|^%(?=2E)|%(?=2F|5C|25)/g;
const ESCAPE = /^%2E|%2F|%5C|%25/g;

export function fileNameOf(name) {
  return name.replace(NEEDS_ESCAPE, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase()}`) + ".spk";
}

export function nameOfFile(fileName) {
  return fileName.replace(/\.spk$/i, "").replace(ESCAPE, decodeURIComponent);
}

export class Speakers {
  // Each has a `name` and a `file`, and the core numbers them in this order.
  list = [];
  #core;

  constructor(core) {
    this.#core = core;
  }

  checkNewName(name) {
    if (!name.trim()) throw new Fault("no name");
    if (CONTROL_OR_SURROGATE.test(name)) throw new Fault("bad name");
    if (new TextEncoder().encode(name).length > MAX_NAME_BYTES) throw new Fault("long name");
    if (this.list.some((each) => each.name.normalize() === name.normalize())) throw new Fault("name taken");
  }

  add(name, file) {
    this.checkNewName(name);
    this.#core.addSpeaker(file);
    this.list.push({ name, file });
  }

  remove(speaker) {
    this.list = this.list.filter((each) => each !== speaker);
    this.#core.forgetSpeakers();
    for (const { file } of this.list) this.#core.addSpeaker(file);
  }
}
