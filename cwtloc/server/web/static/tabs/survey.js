// What has been recorded, and changing it.

import { act, edit, preview } from "../actions.js";
import { Button, Buttons, Card, More, Note, Row, Rows } from "../components/basics.js";
import { FloorChoice } from "../components/choices.js";
import { CoverageKey, CoverageMarks } from "../components/coverage.js";
import { ask } from "../components/dialog.js";
import { asNew, typedFloor } from "../components/floor-names.js";
import { Model, Upkeep, WaitingModels } from "../components/models.js";
import { canDraw, Plan } from "../components/plan.js";
import { h } from "../dom.js";
import { chosenFloor, floorOf, floors, keyOf } from "../floors.js";
import { refresh } from "../server.js";
import { adjust, state } from "../state.js";
import { counted, date, percent, placeName } from "../words.js";

const NEWEST_EDITS = 5;
const Options = (id, names) =>
  h(
    "datalist",
    { id },
    names.map((name) => h("option", { value: name })),
  );

async function rename(room) {
  const floor = floors().length > 1 ? [["Floor", { name: "floor", value: room.floor }]] : [];
  const body = (values) => ({
    ...floorOf(room),
    room: room.room,
    name: values.name,
    ...asNew(typedFloor({ ...floorOf(room), ...values })),
  });
  const values = await ask({
    title: `Rename ${room.room}`,
    fields: [["New name", { name: "name", value: room.room, required: true }], ...floor],
    button: "Next",
    check: (values) => preview("rename-room", body(values)),
  });
  if (values) edit("rename-room", body(values), "Rename this room?", "Rename");
}

function Rooms() {
  const row = (room) => {
    const details = [
      room.scans ? counted(room.scans, "scan") : "only in the model",
      room.right !== null && `${percent(room.right)} right`,
      room.need && `needs ${room.need}`,
    ];
    const remove = () => edit("delete-room", { ...floorOf(room), room: room.room }, "Delete this room?", "Delete");
    const name = placeName(room);
    const buttons = [
      Button("Rename…", () => rename(room), { "aria-label": `Rename ${name}` }),
      Button("Delete…", remove, { "aria-label": `Delete ${name}` }),
    ];
    return Row(
      `${keyOf(room)} ${room.room}`,
      name,
      details.filter(Boolean).join(" · "),
      room.room && room.scans > 0 && buttons,
    );
  };
  return Card("Rooms", state.survey.rooms.length ? Rows(state.survey.rooms.map(row)) : Note("None is recorded yet."));
}

function Coverage() {
  const floor = chosenFloor() ?? floors().find(canDraw);
  if (!state.survey.points.length) return null;
  return Card(
    "Coverage",
    FloorChoice(floor),
    canDraw(floor)
      ? [Plan(floor, (frame) => CoverageMarks(frame, floor)), CoverageKey(floor)]
      : Note("This floor has no positions."),
  );
}

async function deletePeriod() {
  const time = (name) => ({ name, type: "datetime-local", required: true });
  const values = await ask({
    title: "Delete scans by time",
    fields: [
      ["Device", { name: "device", list: "people", required: true }],
      ["From", time("from")],
      ["To", time("to")],
    ],
    button: "Next",
  });
  const ms = (text) => Math.max(0, new Date(text).getTime());
  if (values)
    edit(
      "delete-period",
      { device: values.device, from_ms: ms(values.from), to_ms: ms(values.to) + 59_999 },
      "Delete these scans?",
      "Delete",
    );
}

function Recordings() {
  const { stretches, stretch_count: count, people } = state.survey;
  const row = (stretch) => {
    const details = [
      counted(stretch.scans, "scan") + (stretch.placed ? " with positions" : ""),
      stretch.device ?? "an erased device",
      date(stretch.from_ms),
    ];
    const remove = () => edit("delete-stretch", { stretch: stretch.id }, "Delete this recording?", "Delete");
    return Row(
      stretch.id,
      [placeName(stretch), stretch.unused > 0 && h("em", null, " not in use")],
      details.join(" · "),
      Button("Delete…", remove),
    );
  };
  const more = () => refresh(adjust({ stretches: 2 * stretches.length + 10 }));
  if (!count) return null;
  return Card(
    "Recordings",
    Rows(stretches.map(row)),
    count > stretches.length && Note(`These are ${stretches.length} of ${counted(count, "recording")}.`),
    Buttons(count > stretches.length && Button("Show more", more), Button("Delete by time…", deletePeriod)),
    Options("people", people),
  );
}

async function exclude() {
  const values = await ask({
    title: "Leave out an access point",
    text: "Such as a phone's hotspot.",
    fields: [["Its address", { name: "access_point", list: "access-points", required: true }]],
    button: "Next",
  });
  if (values) edit("exclude", values, "Leave it out?", "Leave out");
}

function AccessPoints() {
  const { excluded, access_points: used } = state.survey;
  const row = (name) =>
    Row(
      name,
      name,
      "left out",
      Button("Use again…", () =>
        edit("exclude", { access_point: name, excluded: false }, "Use it again?", "Use again"),
      ),
    );
  return Card(
    "Access points",
    Upkeep(),
    Rows(excluded.map(row)),
    Buttons(Button("Leave one out…", exclude)),
    Options("access-points", used),
  );
}

function Edits() {
  const { edits } = state.survey;
  const row = (each) =>
    Row(
      each.id,
      each.words,
      `${counted(each.scans, "scan")} · ${each.undone ? "undone " : ""}${date(1000 * each.made)}`,
      !each.undone && Button("Undo", () => act("undo", { edit: each.id })),
    );
  const older = edits.slice(NEWEST_EDITS);
  return (
    edits.length > 0 &&
    Card(
      "Edits",
      Rows(edits.slice(0, NEWEST_EDITS).map(row)),
      older.length > 0 && More(counted(older.length, "older edit"), Rows(older.map(row))),
    )
  );
}

export function Survey() {
  return h(
    "div",
    { class: "stack" },
    h("div", { class: "stack" }, WaitingModels()),
    h(
      "div",
      { class: "halves" },
      h("div", { class: "stack" }, Model(), Coverage(), Rooms()),
      h("div", { class: "stack" }, Recordings(), AccessPoints(), Edits()),
    ),
  );
}
