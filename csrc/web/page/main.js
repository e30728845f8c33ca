// Joins the microphone, the core and the screen.

import { Core, Fault } from "core.js";
import { Enrolment } from "enrolment.js";
import { explain } from "messages.js";
import { checkMicrophoneIsOffered, Microphone, RATE } from "microphone.js";
import { nameOfFile, Speakers } from "speakers.js";
import * as view from "view.js";

// In continuous talk, decisions come every 5 seconds.
const NAME_SHOWN_SECONDS = 6;

const { byId } = view;

addEventListener("error", (event) => view.showProblem(explain(event.error ?? event)));
addEventListener("unhandledrejection", (event) => view.showProblem(explain(event.reason)));

async function bundled(name) {
  const response = await fetch(import.meta.resolve(name));
  return new Uint8Array(await response.arrayBuffer());
}

const wasm = await bundled("gmmc.wasm");
const ubm = await bundled("default.ubm");
const core = await Core.open(wasm, ubm);
const speakers = new Speakers(core);

let microphone = null;
// What the microphone is open for: its `mode`, `prompt()` for when sound first arrives, and `hear(pcm)`.
let job = null;
let isPromptDue = false;

// Runs `action`, and shows its Fault if it has one.
function attempt(action) {
  try {
    view.showProblem("");
    action();
  } catch (error) {
    view.showProblem(explain(error));
  }
}

function begin(next) {
  checkMicrophoneIsOffered();
  if (!microphone) openMicrophone();
  job = next;
  isPromptDue = true;
  view.showMode(job.mode, speakers.list.length > 0);
}

function stop() {
  microphone?.close();
  microphone = null;
  job = null;
  view.showMode("idle", speakers.list.length > 0);
}

function fail(error) {
  stop();
  view.showProblem(explain(error));
}

function openMicrophone() {
  microphone = new Microphone();
  applyBoost();
  view.showStage("One moment", "Allow the microphone, if the browser asks.");
  microphone.open(hear, () => fail(new Fault("microphone lost"))).catch(fail);
}

function applyBoost() {
  const decibels = byId("boost").valueAsNumber;
  byId("boost-value").value = `${decibels} dB`;
  if (microphone) microphone.boostDecibels = decibels;
}

function hear(pcm) {
  if (isPromptDue) job.prompt();
  isPromptDue = false;
  view.showLevel(pcm);
  job.hear(pcm);
}

function enrol(name) {
  speakers.checkNewName(name);
  const enrolment = new Enrolment(core, RATE);
  begin({
    mode: "enrolling",
    prompt: () => view.showTake(enrolment.takes),
    hear(pcm) {
      if (!enrolment.feed(pcm)) return;
      isPromptDue = true;
      attempt(() => {
        const file = enrolment.endTake();
        if (file) welcome(name, file);
      });
    },
  });
  byId("stage").scrollIntoView({ block: "nearest" });
}

function welcome(name, file) {
  try {
    speakers.add(name, file);
  } catch (error) {
    return fail(error);
  }
  byId("name").value = "";
  view.showSpeakers(speakers.list, remove);
  listen();
}

function listen() {
  let samplesLeftToShow = 0;
  core.startListening(RATE);
  begin({
    mode: "listening",
    prompt: () => view.showStage("Listening", "Say your phrase, or let someone else try."),
    hear(pcm) {
      if (samplesLeftToShow > 0) {
        samplesLeftToShow -= pcm.length;
        isPromptDue = samplesLeftToShow <= 0;
      }
      for (const heard of core.listen(pcm)) {
        view.showUtterance(speakers.list[heard.speaker]?.name, heard);
        samplesLeftToShow = NAME_SHOWN_SECONDS * RATE;
        isPromptDue = false;
      }
    },
  });
}

function speakersChanged() {
  view.showSpeakers(speakers.list, remove);
  if (job?.mode === "enrolling") return;
  if (job && speakers.list.length) listen();
  else stop();
}

function remove(speaker) {
  speakers.remove(speaker);
  speakersChanged();
}

async function load(files) {
  const problems = [];
  for (const file of files) {
    try {
      core.checkSize(file.size);
      speakers.add(nameOfFile(file.name), new Uint8Array(await file.arrayBuffer()));
      speakersChanged();
    } catch (error) {
      problems.push({ fileName: file.name, text: explain(error) });
    }
  }
  view.showFileProblems(problems);
}

byId("enrol").onsubmit = (event) => {
  event.preventDefault();
  attempt(() => enrol(byId("name").value.trim().normalize()));
};
byId("listen").onclick = () => attempt(listen);
byId("stop").onclick = () => attempt(stop);
byId("cancel").onclick = () => attempt(stop);
byId("boost").oninput = applyBoost;
byId("load").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => {
  load([...target.files]);
  // Otherwise choosing the same file again would do nothing.
  target.value = "";
};

byId("load").disabled = false;
view.showSizes(wasm, ubm);
stop();
attempt(checkMicrophoneIsOffered);
