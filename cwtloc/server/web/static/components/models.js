// The model that answers, those that wait, and earlier ones.

import { act } from "../actions.js";
import { h } from "../dom.js";
import { url } from "../server.js";
import { state } from "../state.js";
import { counted, date } from "../words.js";
import { Button, Buttons, Card, More, Note, Primary, Row, Rows } from "./basics.js";
import { ask } from "./dialog.js";

const CAUSES = {
  brought: "brought with --model",
  owner: "from your scans and edits",
  scanner: "with a scanner's labelled scans",
  network: "with the site's own network",
  upkeep: "after access points changed",
};
const BRIEF_S = 60;
const TRAINING = { upkeep: "Looking for changed access points…" };

const origin = (model) => `${date(1000 * model.made)}, ${CAUSES[model.cause]}`;
const Lines = (lines) =>
  h(
    "ul",
    null,
    lines.map((line) => h("li", null, line)),
  );

async function restore(model) {
  const text = `It answers until you next record or edit. ${model.outdated ? "It has the rooms, floors and scale of its own time, which you have changed since." : ""}`;
  const note = "No scan is touched, and the current model stays in the list.";
  if (await ask({ title: "Restore this model?", text, note, button: "Restore" })) act("use-model", { model: model.id });
}

export function WaitingModels() {
  return state.survey.models
    .filter((model) => model.waiting)
    .map((model) =>
      h(
        "section",
        { class: "card attention", key: model.id },
        h("h2", null, "A new model waits for your say"),
        h("p", null, model.waiting),
        Note(
          `Made ${origin(model)}. `,
          model.cause === "scanner" &&
            "If a scanner labelled scans wrongly, delete them under Recordings, where they are marked “not in use”.",
        ),
        model.cause === "upkeep" && Lines(model.changes),
        Buttons(
          Primary("Keep the current model", () => act("decline-model", { model: model.id })),
          Button("Use the new one", () => act("use-model", { model: model.id })),
        ),
      ),
    );
}

export function Model() {
  const { models, accuracy, family, rooms } = state.survey;
  const serving = models.find((model) => model.serving);
  const others = models.filter((model) => !model.serving && !model.waiting);
  // While scans come in, one model follows another within seconds.
  const isBrief = (model) =>
    model.cause !== "brought" && models[models.indexOf(model) - 1]?.made - model.made < BRIEF_S;
  const brief = others.filter(isBrief);
  const download = (text, file) => h("a", { class: "button", href: url(file, { family }), download: file }, text);
  const row = (model) =>
    Row(
      model.id,
      model.summary,
      origin(model),
      Button("Restore…", () => restore(model)),
    );
  return Card(
    "Model",
    serving
      ? [h("p", null, h("strong", null, serving.summary)), Note(`Made ${origin(serving)}.`), Lines(accuracy)]
      : Note("No model answers yet. It takes scans from two places."),
    h("p", { class: "note", role: "status" }, state.live.training && (TRAINING[state.live.training] ?? "Training…")),
    Buttons(
      Button("Train now", () => act("train")),
      rooms.some((room) => room.scans) && download("Download the survey", "survey.csv"),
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
  const { models, remarks } = state.survey;
  const changes = models.find((model) => model.serving)?.changes ?? [];
  return [
    changes.length > 0 && [h("p", null, "The survey was last brought up to date like this:"), Lines(changes)],
    remarks.length > 0 && [h("p", null, "Noticed lately:"), Lines(remarks)],
    !changes.length &&
      !remarks.length &&
      Note("Everyday scans keep the survey current. No new, gone or moved access point has been found."),
  ];
}
