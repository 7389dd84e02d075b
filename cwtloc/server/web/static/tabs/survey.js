// What has been recorded, and changing it.

import { act, edit, editTyped } from "../actions.js";
import { Button, Buttons, Card, More, Note, Row, Rows } from "../components/basics.js";
import { FloorChoice } from "../components/choices.js";
import { CoverageKey, CoverageMarks } from "../components/coverage.js";
import { asNew, typedFloor } from "../components/floor-names.js";
import { Model, Questions, Upkeep } from "../components/models.js";
import { canDraw, Plan } from "../components/plan.js";
import { h } from "../dom.js";
import { chosenFloor, floorOf, floors, keyOf } from "../floors.js";
import { adjust, state } from "../state.js";
import { counted, date, minuteMs, percent, placeName } from "../words.js";

const NEWEST_EDITS = 5;
const Options = (id, names) =>
  h.datalist(
    { id },
    names.map((name) => h.option({ value: name })),
  );

function rename(room) {
  const floor = floors().length > 1 ? [["Floor", { name: "floor", value: room.floor }]] : [];
  const fields = [["New name", { name: "name", value: room.room, required: true }], ...floor];
  const newFloor = (values) => asNew(typedFloor({ ...floorOf(room), ...values }));
  const body = (values) => ({ ...floorOf(room), room: room.room, name: values.name, ...newFloor(values) });
  editTyped("rename-room", { title: `Rename ${room.room}`, fields }, body, "Rename");
}

function Rooms() {
  const row = (room) => {
    const details = [
      room.scans ? counted(room.scans, "scan") : "not recorded",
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

function deletePeriod() {
  const time = (name) => ({ name, type: "datetime-local", required: true });
  const fields = [
    ["Device", { name: "device", list: "people", required: true }],
    ["From", time("from")],
    ["To", time("to")],
  ];
  const body = ({ device, from, to }) => ({ device, from_ms: minuteMs(from), to_ms: minuteMs(to, true) });
  editTyped("delete-period", { title: "Delete scans by time", fields }, body, "Delete");
}

function Recordings() {
  const { recordings, recording_count: count, people } = state.survey;
  const row = (each) => {
    const details = [
      counted(each.scans, "scan") + (each.placed ? " with positions" : ""),
      each.device ?? "an erased device",
      each.by_receivers ? "heard by receivers" : "its own scans",
      date(each.from_ms),
    ];
    const remove = () => edit("delete-recording", { recording: each.id }, "Delete this recording?", "Delete");
    return Row(
      each.id,
      [placeName(each), each.is_held && h.em(" not in use")],
      details.join(" · "),
      Button("Delete…", remove),
    );
  };
  const more = () => adjust({ recordings: 2 * recordings.length + 10 });
  if (!count) return null;
  return Card(
    "Recordings",
    Rows(recordings.map(row)),
    count > recordings.length && Note(`These are ${recordings.length} of ${counted(count, "recording")}.`),
    Buttons(count > recordings.length && Button("Show more", more), Button("Delete by time…", deletePeriod)),
    Options("people", people),
  );
}

function exclude() {
  const fields = [["Its address", { name: "access_point", list: "access-points", required: true }]];
  const form = { title: "Leave out an access point", text: "Such as a phone's hotspot.", fields };
  editTyped("exclude", form, (values) => values, "Leave out");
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
  const { edits, deleted } = state.survey;
  const purge = () =>
    edit("purge", {}, "Remove the deleted scans?", "Remove", { note: "This cannot be undone.", danger: true });
  const row = (each) =>
    Row(
      each.id,
      each.words,
      `${each.scans ? `${counted(each.scans, "scan")} · ` : ""}${each.undone ? "undone " : ""}${date(1000 * each.made)}`,
      !each.undone && Button("Undo", () => act("undo", { edit: each.id })),
    );
  const older = edits.slice(NEWEST_EDITS);
  return (
    edits.length > 0 &&
    Card(
      "Edits",
      Rows(edits.slice(0, NEWEST_EDITS).map(row)),
      older.length > 0 && More(counted(older.length, "older edit"), Rows(older.map(row))),
      deleted > 0 && Buttons(Button(`Remove ${counted(deleted, "deleted scan")} for good…`, purge)),
    )
  );
}

export function Survey() {
  return h.div(
    { class: "stack" },
    h.div({ class: "stack" }, Questions()),
    h.div(
      { class: "halves" },
      h.div({ class: "stack" }, Model(), Coverage(), Rooms()),
      h.div({ class: "stack" }, Recordings(), AccessPoints(), Edits()),
    ),
  );
}
