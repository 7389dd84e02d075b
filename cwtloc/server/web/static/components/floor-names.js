// Naming, renaming and merging floors.

import { edit, preview } from "../actions.js";
import { floorOf, floors, keyOf } from "../floors.js";
import { go } from "../state.js";
import { floorName } from "../words.js";
import { Button, Card, Note, Row, Rows } from "./basics.js";
import { ask } from "./dialog.js";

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
  const body = (values) => ({ ...floor, ...asNew(typedFloor(values, floor)) });
  const values = await ask({
    title: floorName(floor) ? `Rename ${floorName(floor)}` : "Name this floor",
    fields: floorFields(floor),
    button: "Next",
    check: (values) => preview("rename-floor", body(values)),
  });
  const named = values && typedFloor(values, floor);
  if (values && (await edit("rename-floor", body(values), "Rename the floor?", "Rename"))) go(floorOf(named));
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
