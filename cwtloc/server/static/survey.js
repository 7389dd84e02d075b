// The Survey tab.

import { age, byId, count, element, fill, fillOptions, onSubmit, percent, post, state, url } from "./common.js";

function row(title, detail, action, onclick) {
  const button = action ? [element("button", { className: "plain", onclick }, action)] : [];
  return element("li", {}, element("div", {}, title, element("small", {}, detail)), ...button);
}

function trainingText({ training, model }) {
  const trained = training.trained_at ? `, ${age(Date.now() / 1000 - training.trained_at)}` : "";
  const present = model ? `Trained on ${count(model.scans, "scan")}${trained}.` : "There is no model yet.";
  if (training.running) return `${present} Training now…`;
  if (training.obstacle) return `${present} ${training.obstacle}`;
  return training.untrained_changes ? `${present} The survey has changed; training will start by itself.` : present;
}

function estimateText(estimate) {
  if (!estimate) return "";
  const { room_accuracy: rooms, floor_accuracy: floors, mean_error_m: error } = estimate.metrics;
  const parts = [
    rooms !== undefined && `${percent(rooms)} of rooms right`,
    floors !== undefined && `${percent(floors)} of floors right`,
    error !== undefined && `mean error ${error.toFixed(1)} m`,
  ];
  const caveat = estimate.optimistic ? " This is optimistic: survey again on another day." : "";
  const untested = estimate.untested.length ? ` Not tested: ${estimate.untested.join(", ")}.` : "";
  return `On ${count(estimate.scans, "scan")} (${estimate.how}): ${parts.filter(Boolean).join(", ")}.${untested}${caveat}`;
}

function roomRow({ room, scans, visits, need, recall }) {
  const right = recall === null ? "" : `, ${percent(recall)} right`;
  const detail = `${count(scans, "scan")}, ${count(visits, "visit")}${right}${need ? `. Needs ${need}.` : ""}`;
  return row(room ?? "Positions without a room", detail, room && "Rename", () => {
    const name = prompt("New name. An existing room's name merges the two.", room);
    if (name) post("rename-room", { room, name });
  });
}

function stretchRow({ device, room, x, y, scans, first_id, last_id, from_ms, to_ms }) {
  const place = [room, x !== null && `at ${x.toFixed(1)}, ${y.toFixed(1)}`].filter(Boolean).join(" ");
  const detail = `${count(scans, "scan")} by ${device}${from_ms ? `, ${new Date(from_ms).toLocaleString()}` : ""}`;
  return row(place, detail, "Delete", () => {
    if (confirm(`Delete ${detail}, for good?`)) post("delete-scans", { device, first_id, last_id, from_ms, to_ms });
  });
}

function accessPointRow([name, rooms]) {
  if (name === null) return row("None has gone, and none is excluded.", "");
  if (rooms === null) return row(name, "Excluded from training.", "Include", () => post("exclude", { access_point: name, excluded: false }));
  return row(name, `Has gone. Survey again: ${rooms.join(", ")}.`, "Exclude", () => post("exclude", { access_point: name }));
}

export function drawSurvey() {
  const survey = state.survey;
  if (!survey) return;
  const estimate = survey.model?.estimate;
  const error = survey.training.error;
  byId("training").textContent = trainingText(survey);
  Object.assign(byId("training-error"), { hidden: !error, textContent: `The last training failed: ${error}` });
  byId("estimate").textContent = estimateText(estimate);
  fill(byId("confusions"), estimate?.confusions.slice(0, 5) ?? [], (cell) =>
    element("li", {}, `${cell.true} is taken for ${cell.predicted} in ${percent(cell.share)} of its scans`),
  );
  byId("download-survey").href = url("survey.csv");
  Object.assign(byId("download-model"), { href: url("model.onnx"), hidden: !survey.model });

  const recalls = new Map(Object.entries(estimate?.room_recall ?? {}));
  fill(byId("room-list"), survey.rooms.map((room) => ({ ...room, recall: recalls.get(room.room) ?? null })), roomRow);
  const notable = [...survey.gone.filter(([name]) => !survey.excluded.includes(name)), ...survey.excluded.map((name) => [name, null])];
  fill(byId("access-point-list"), notable.length ? notable : [[null]], accessPointRow);
  fillOptions(byId("access-points"), survey.model?.access_points ?? []);
  fill(byId("stretches"), survey.stretches, stretchRow);
  fill(byId("histories"), state.live.devices.map((device) => device.name), (device) =>
    row(device, "", "Forget", () => confirm(`Delete where ${device} has been, for good?`) && post("forget-device", { device })),
  );
}

byId("train").onclick = () => post("train");
onSubmit("exclude", async (values) => (await post("exclude", values)) && byId("exclude").reset());
onSubmit("delete-range", ({ device, from, to }) => {
  const range = { from_ms: Date.parse(from), to_ms: Date.parse(to) + 999 };
  if (confirm(`Delete the labelled scans by ${device} in that time, for good?`)) post("delete-scans", { device, ...range });
});
