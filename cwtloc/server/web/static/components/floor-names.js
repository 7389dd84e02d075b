// Naming, renaming and merging floors.

import { edit, editTyped } from "../actions.js";
import { h } from "../dom.js";
import { anyPlanOf, floorOf, floors, keyOf, on } from "../floors.js";
import { go, state } from "../state.js";
import { floorName } from "../words.js";
import { Button, Card, Note, Row, Rows } from "./basics.js";

export const floorFields = ({ building, floor }) => [
  ["Floor, if there are several", { name: "floor", value: floor }],
  ["Building, if there are several", { name: "building", value: building }],
];

// A phone's keyboard adds capitals, which must not make a second floor.
export function typedFloor({ building = "", floor = "" }, except) {
  const typed = { building: building.trim(), floor: floor.trim() };
  const others = floors().filter((each) => !except || keyOf(each) !== keyOf(except));
  return others.find((each) => keyOf(each).toLowerCase() === keyOf(typed).toLowerCase()) ?? typed;
}

export const asNew = ({ building, floor }) => ({ new_building: building, new_floor: floor });

export async function renameFloor(floor) {
  const form = {
    title: floorName(floor) ? `Rename ${floorName(floor)}` : "Name this floor",
    fields: floorFields(floor),
  };
  const values = await editTyped(
    "rename-floor",
    form,
    (typed) => ({ ...floor, ...asNew(typedFloor(typed, floor)) }),
    "Rename",
  );
  if (values) go(floorOf(typedFloor(values, floor)));
}

// Rooms that were recorded before any floor had a name most likely belong to the only one that has.
export function MergeOffer() {
  const [unnamed, named, ...others] = floors();
  if (!named || others.length || floorName(unnamed) || anyPlanOf(unnamed) || state.survey.points.some(on(unnamed)))
    return null;
  const merge = () => edit("rename-floor", { ...unnamed, ...asNew(named) }, "Merge the floors?", "Merge");
  return (
    state.survey.rooms.some((room) => on(unnamed)(room) && room.scans) &&
    h.div(
      { class: "result warning" },
      h.p(`Some rooms have no floor. Are they on ${floorName(named)}?`),
      Button("Merge…", merge),
    )
  );
}

export function FloorNames() {
  const row = (floor) =>
    Row(
      keyOf(floor),
      floorName(floor) || "unnamed",
      "",
      Button("Rename…", () => renameFloor(floor)),
    );
  return (
    floors().length > 0 && Card("Floors", Rows(floors().map(row)), Note("Giving one the name of another merges them."))
  );
}
