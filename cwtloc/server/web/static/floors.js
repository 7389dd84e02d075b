// The family's floors, and the way between metres and a plan's picture.

import { state, view } from "./state.js";

export const floorOf = (item) => ({ building: item.building ?? "", floor: item.floor ?? "" });
export const keyOf = (item) => JSON.stringify(Object.values(floorOf(item)));
export const on = (floor) => (item) => keyOf(item) === keyOf(floor);
export const chosenFloor = () => (view.floor === null ? null : floorOf(view));
export const anyPlanOf = (floor) => floor && state.survey.plans.filter(on(floor))[0];
// A picture that is not lined up would show points in the wrong rooms, so only Set up draws it.
export const planOf = (floor) => (anyPlanOf(floor)?.lined_up ? anyPlanOf(floor) : null);
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export function floors() {
  if (!state.survey) return [];
  const { plans, rooms, points } = state.survey;
  const placed = state.live.devices.filter((device) => device.status === "ok");
  const all = new Map(
    [...plans, ...rooms, ...points, ...placed, chosenFloor()]
      .filter(Boolean)
      .map((item) => [keyOf(item), floorOf(item)]),
  );
  return [...all].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })).map(([, floor]) => floor);
}

// With one floor there is nothing to choose.
export const soleFloor = () => (floors().length > 1 ? null : (floors()[0] ?? floorOf({})));

// A picture is drawn upright: across from its left edge and up from its bottom, in metres.
export function toPicture(plan, { x, y }) {
  if (!plan) return [x, y];
  const [cos, sin, dx, dy] = [Math.cos(plan.turn), Math.sin(plan.turn), x - plan.left_m, y - plan.bottom_m];
  return [dx * cos + dy * sin, dy * cos - dx * sin];
}

export function fromPicture(plan, [across, up]) {
  if (!plan) return { x: across, y: up };
  const [cos, sin] = [Math.cos(plan.turn), Math.sin(plan.turn)];
  return { x: plan.left_m + across * cos - up * sin, y: plan.bottom_m + across * sin + up * cos };
}

export function isOnPicture(plan, point) {
  const [across, up] = toPicture(plan, point);
  return across >= 0 && across <= plan.width_m && up >= 0 && up <= plan.width_m * plan.aspect;
}
