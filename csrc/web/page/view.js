// Everything that changes on the screen. Names go in only as text nodes.

import { TAKES } from "enrolment.js";
import { fileNameOf } from "speakers.js";

const MOST_HEARD_SHOWN = 5;
const METER_FALL_DECIBELS = 2;

export const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// A name cannot turn the text around it, whichever way it is written.
const isolated = (name) => element("bdi", "", name);

function button(label, name, onclick) {
  return Object.assign(element("button", "", label), { ariaLabel: `${label} ${name}`, onclick });
}

// `mode` is "idle", "enrolling" or "listening".
export function showMode(mode, hasSpeakers) {
  byId("cancel").hidden = mode !== "enrolling";
  byId("stop").hidden = mode !== "listening";
  byId("listen").hidden = mode !== "idle" || !hasSpeakers;
  byId("enrol-fields").disabled = mode === "enrolling";
  if (mode !== "idle") return;
  byId("level").value = byId("level").min;
  showStage("Microphone off", hasSpeakers ? "Listen to see who is speaking." : "Enrol someone, or load a speaker.");
}

export function showStage(headline, detail, look = "") {
  byId("headline").replaceChildren(headline);
  byId("detail").replaceChildren(detail);
  byId("stage").className = look;
}

export function showTake(takes) {
  const headline = takes < TAKES ? `Take ${takes + 1} of ${TAKES}` : "One more take";
  showStage(headline, takes ? "Say it again, then pause." : "Say your phrase, then pause.", "recording");
}

// `name` is undefined for a stranger.
export function showUtterance(name, { score, threshold }) {
  const who = () => (name === undefined ? element("i", "", "Not recognised") : isolated(name));
  const detail = `Score ${score.toFixed(1)}, where ${threshold.toFixed(1)} is needed.`;
  showStage(who(), detail, name === undefined ? "stranger" : "known");
  const time = new Date().toLocaleTimeString();
  byId("heard").prepend(element("li", "", who(), element("small", "", `score ${score.toFixed(1)} · ${time}`)));
  byId("heard").children[MOST_HEARD_SHOWN]?.remove();
}

export function showLevel(pcm) {
  const peak = pcm.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1);
  const meter = byId("level");
  meter.value = Math.max(20 * Math.log10(peak / 32768), meter.value - METER_FALL_DECIBELS);
}

export function showProblem(text) {
  byId("problem").textContent = text;
  if (text) byId("problem").scrollIntoView({ block: "nearest" });
}

export function showFileProblems(problems) {
  const lines = problems.map(({ fileName, text }) => element("li", "", isolated(fileName), `: ${text}`));
  byId("file-problems").replaceChildren(...lines);
  if (lines.length) byId("file-problems").scrollIntoView({ block: "nearest" });
}

export function showSpeakers(list, onRemove) {
  const rows = list.map((speaker) => {
    const size = element("small", "", `${speaker.file.length} bytes`);
    const label = element("span", "", isolated(speaker.name), size);
    const remove = button("Remove", speaker.name, () => onRemove(speaker));
    return element("li", "", label, button("Save", speaker.name, () => save(speaker)), remove);
  });
  byId("speakers").replaceChildren(...rows);
}

export function showSizes(wasm, ubm) {
  const kilobytes = (file) => `${Math.round(file.length / 1024)} KB`;
  byId("sizes").textContent = `All speakers share ${kilobytes(wasm)} of code and a ${kilobytes(ubm)} background model.`;
}

function save({ name, file }) {
  const href = `data:application/octet-stream;base64,${btoa(String.fromCharCode(...file))}`;
  Object.assign(document.createElement("a"), { href, download: fileNameOf(name) }).click();
}
