// Choosing a device and a floor. Neither is ever guessed between several.

import { h } from "../dom.js";
import { floors, keyOf } from "../floors.js";
import { adjust, go, state, view } from "../state.js";
import { floorName } from "../words.js";
import { Chips, Field } from "./basics.js";

export function chosenDevice() {
  const present = state.live.devices.filter((device) => device.status !== "away");
  // Kept in the URL, so that another phone's arrival changes nothing.
  if (view.device === null && present.length === 1) adjust({ device: present[0].name });
  return state.live.devices.find((device) => device.name === view.device);
}

export function DeviceChoice(device) {
  const options = state.live.devices.map(({ name, status }) =>
    h.option({ value: name }, status === "away" ? `${name} (away)` : name),
  );
  const onchange = (event) => go({ device: event.target.value });
  return Field(
    "Device",
    h.select({ value: device?.name ?? "", onchange }, h.option({ value: "", disabled: true }, "Choose…"), options),
  );
}

export const shortName = (floor) => (floor.building ? floorName(floor) : floor.floor || "unnamed");

export function floorChoices(current, suffix = (_floor) => "") {
  const all = floors();
  const choice = (floor) => [
    `${shortName(floor)}${suffix(floor)}`,
    Boolean(current) && keyOf(floor) === keyOf(current),
    () => go({ ...floor, ...(current && { room: null }), tool: null }),
  ];
  return all.length > 1 || all.some(floorName) ? all.map(choice) : [];
}

export const FloorChoice = (current, more = []) => Chips("Floor", [...floorChoices(current), ...more]);
