// The model that answers, earlier ones, and what waits for the owner's say.

import { act, edit } from "../actions.js";
import { h } from "../dom.js";
import { floorOf } from "../floors.js";
import { url } from "../server.js";
import { state } from "../state.js";
import { counted, date, placeName } from "../words.js";
import { Button, Buttons, Card, More, Note, Primary, Row, Rows } from "./basics.js";

const BRIEF_S = 60;

const origin = (model) => `${date(1000 * model.made)}${model.imported ? ", imported with --model" : ""}`;
const Lines = (lines) => h.ul(lines.map((line) => h.li(line)));
const Question = (key, title, ...children) => h.section({ class: "card attention", key }, h.h2(title), children);
const use = (model) => edit("use-model", { model: model.id }, "Use this model?", "Use it");

function HeldRecording(held) {
  const [recording, other] = [held.id, held.sounds_like];
  const sent = `${held.device ?? "An erased device"} sent ${counted(held.scans, "scan")} as ${placeName(held)}`;
  const move = () => act("keep-recording", { recording, room: other.room, ...floorOf(other) });
  return Question(
    recording,
    "A recording is not in use",
    h.p(other ? `${sent} that sound like ${placeName(other)}.` : `${sent} that made the answers worse.`),
    Buttons(
      Button(`Keep as ${placeName(held)}`, () => act("keep-recording", { recording })),
      other && Button(`Move to ${placeName(other)}`, move),
      Button("Delete", () => act("delete-recording", { recording })),
    ),
  );
}

export function Questions() {
  const { recordings, models } = state.survey;
  const offered = models.find((model) => model.own && !model.serving);
  return [
    recordings.filter((each) => each.is_held).map(HeldRecording),
    offered &&
      Question(
        "offer",
        "Your survey has a model of its own",
        h.p(`${offered.summary}. `, offered.shortfalls ?? "The one that you chose answers until you change it."),
        Buttons(Button("Use the survey's model", () => act("use-model", { model: offered.id }))),
      ),
  ];
}

export function Model() {
  const { models, accuracy, family, rooms, by_receivers: received } = state.survey;
  const serving = models.find((model) => model.serving);
  const others = models.filter((model) => !model.serving && !model.own);
  // While scans come in, one model follows another within seconds.
  const isBrief = (model) => !model.imported && models[models.indexOf(model) - 1]?.made - model.made < BRIEF_S;
  const brief = others.filter(isBrief);
  const download = (text, file, more) =>
    h.a({ class: "button", href: url(file, { family, ...more }), download: file }, text);
  const row = (model) =>
    Row(
      model.id,
      model.summary,
      origin(model),
      Button("Go back…", () => use(model)),
    );
  return Card(
    "Model",
    serving
      ? [h.p(h.strong(serving.summary)), Note(`Made ${origin(serving)}.`), Lines(accuracy)]
      : !received &&
          Note(
            state.live.receivers
              ? "The receivers answer without a survey. Record two places to begin one."
              : "No model answers yet. It takes scans from two places.",
          ),
    received && [h.p(h.strong(`For the receivers: ${received.summary}`)), Lines(received.accuracy)],
    h.p({ class: "note", role: "status" }, state.live.training && "Training…"),
    Buttons(
      (serving || !received) && rooms.some((room) => room.scans) && download("Download the survey", "survey.csv"),
      received && download("Download the receivers' survey", "survey.csv", { receivers: true }),
      serving && download("Download the model", "model.onnx"),
    ),
    others.length > 0 &&
      More(
        counted(others.length, "other model"),
        Rows(others.filter((model) => !isBrief(model)).map(row)),
        brief.length > 0 && More(`${brief.length} replaced within a minute`, Rows(brief.map(row))),
      ),
  );
}

export function Upkeep() {
  const { kept_up: changes, noticed } = state.survey;
  const hasNews = noticed?.lines.length > 0;
  return [
    changes.length > 0 && [h.p("The survey was last brought up to date like this:"), Lines(changes)],
    hasNews && [h.p(noticed.proposes ? "This change waits for your say:" : "Noticed lately:"), Lines(noticed.lines)],
    noticed?.proposes && [Note(noticed.shortfalls), Primary("Make this change", () => act("take-upkeep"))],
    !changes.length && !hasNews && Note("Everyday scans keep the survey current. No access point has changed."),
  ];
}
