// Adding floor plans, and scaling and lining them up.

import { attempt, confirmed, edit, say } from "../actions.js";
import { h } from "../dom.js";
import { chosenFloor, floorOf, floors, keyOf, on, planOf } from "../floors.js";
import { request, url } from "../server.js";
import { changed, go, setDraft, state, view } from "../state.js";
import { floorName, number } from "../words.js";
import { Button, Buttons, Card, Chips, Note, Primary } from "./basics.js";
import { shortName } from "./choices.js";
import { ask } from "./dialog.js";
import { floorFields, renameFloor, typedFloor } from "./floor-names.js";
import { Pin, Points } from "./marks.js";
import { Plan } from "./plan.js";

const MOST_BYTES = 10 * 2 ** 20;
const SNAP_PX = 24;
const PICTURE = [
  "Picture: PNG, JPEG or WebP",
  { name: "picture", type: "file", accept: "image/png,image/jpeg,image/webp", required: true },
];
const metresField = (label, name, value = "") => [
  label,
  {
    name,
    value,
    inputmode: "decimal",
    required: true,
    pattern: "\\s*-?\\d*[.,]?\\d+\\s*",
    title: "A number of metres",
  },
];
async function upload(picture, query) {
  if (picture.size > MOST_BYTES) return say("The picture is past the limit of 10 MiB: shrink it.", { failed: true });
  const [old, family] = [state.survey && planOf(query), query.family];
  const question = () => request(url("plan", { ...query, ask: true }), { method: "PUT" });
  if (old && !(await confirmed(question, "Replace the picture?", "Replace"))) return;
  say("Uploading…");
  if (!(await attempt(() => request(url("plan", query), { method: "PUT", body: picture }), family))) return;
  go({ family: family.toLowerCase(), ...floorOf(query), tool: null });
  if (!state.survey?.points.some(on(query))) return;
  changed({ toast: null, draft: { mayNotFit: true } }); // the advice takes its place
}

async function add() {
  const bare = floors().find((floor) => !planOf(floor)) ?? floorOf({});
  const family = state.live.family
    ? []
    : [["Family, as your scanners will send it", { name: "family", value: "home", required: true }]];
  const fields = [
    PICTURE,
    ...family,
    ...floorFields(bare),
    metresField("Its width in metres; a guess will do", "width_m"),
  ];
  const query = (values) => ({
    family: values.family?.trim() ?? state.live.family,
    ...typedFloor(values),
    width_m: number(values.width_m),
  });
  const check = (values) =>
    state.live.family && request(url("plan", { ...query(values), ask: true }), { method: "PUT" });
  const values = await ask({ title: "Add a floor plan", fields, button: "Add", check });
  if (values) upload(values.picture, query(values));
}

async function replace(floor) {
  const values = await ask({ title: "Replace the picture", fields: [PICTURE], button: "Next" });
  if (values) upload(values.picture, { family: state.live.family, ...floor });
}

const rescale = (floor, width_m) => edit("rescale-plan", { ...floor, width_m }, "Change the scale?", "Rescale");
const lineUp = (floor, matches) => edit("line-up-plan", { ...floor, matches }, "Line up the picture?", "Line up");

async function typeWidth(floor) {
  const values = await ask({
    title: "Set the scale",
    fields: [metresField("The picture's width in metres", "width_m", +planOf(floor).width_m.toFixed(2))],
    button: "Next",
  });
  if (values && (await rescale(floor, number(values.width_m)))) go({ tool: null });
}

async function typeCorner(floor) {
  const plan = planOf(floor);
  const fields = [
    metresField("x at its left edge", "x", +plan.left_m.toFixed(2)),
    metresField("y at its bottom edge", "y", +plan.bottom_m.toFixed(2)),
    metresField("Its width", "width", +plan.width_m.toFixed(2)),
  ];
  const values = await ask({ title: "Place the picture, in metres", fields, button: "Next" });
  if (!values) return;
  const [x, y, width] = [values.x, values.y, values.width].map(number);
  const end = [plan.left_m + plan.width_m * Math.cos(plan.turn), plan.bottom_m + plan.width_m * Math.sin(plan.turn)];
  if (
    await lineUp(floor, [
      [x, y, plan.left_m, plan.bottom_m],
      [x + width, y, ...end],
    ])
  )
    go({ tool: null });
}

// A tool asks for taps, one step after another, and then acts on them.
const TOOLS = {
  measure: {
    steps: ["Tap one end of a distance that you know.", "Now tap its other end."],
    typed: ["Type the width instead…", typeWidth],
    async finish(floor, [a, b]) {
      const values = await ask({
        title: "How far is that?",
        fields: [metresField("Distance in metres", "metres")],
        button: "Next",
      });
      return (
        values &&
        rescale(floor, (planOf(floor).width_m * number(values.metres)) / (Math.hypot(a.x - b.x, a.y - b.y) || 1e-6))
      );
    },
  },
  "line-up": {
    steps: [
      "Tap a recorded dot.",
      "Tap where it belongs on the picture.",
      "Tap another dot, far from the first.",
      "Tap where that one belongs.",
    ],
    typed: ["Type coordinates instead…", typeCorner],
    snaps: true,
    finish: (floor, [a, b, c, d]) =>
      lineUp(floor, [
        [a.x, a.y, b.x, b.y],
        [c.x, c.y, d.x, d.y],
      ]),
  },
};

async function useTool(tool, floor, point, scale) {
  const distance = (other) => Math.hypot(other.x - point.x, other.y - point.y) * scale;
  const before = state.draft.taps ?? [];
  if (before.length === tool.steps.length) return;
  const nearest = state.survey.points.filter(on(floor)).sort((a, b) => distance(a) - distance(b))[0];
  const taps = [
    ...before,
    tool.snaps && before.length % 2 === 0 && nearest && distance(nearest) < SNAP_PX ? nearest : point,
  ];
  setDraft({ taps });
  if (taps.length < tool.steps.length) return;
  await new Promise((resume) => setTimeout(resume, 300)); // the tap's own click must not land in the dialog
  (await tool.finish(floor, taps)) ? go({ tool: null }) : setDraft({ taps: [] });
}

addEventListener(
  "keydown",
  (event) => event.key === "Escape" && view.tool && !document.querySelector("dialog[open]") && go({ tool: null }),
);

export function Plans() {
  const plans = state.survey?.plans ?? [];
  const plan = (state.survey && planOf(chosenFloor())) || plans[0];
  if (!plan)
    return Card(
      "Floor plans",
      Note("With a picture of each floor, you can record positions and see devices as dots. Rooms work without one."),
      Buttons(Primary("Add a plan…", add)),
    );
  const [floor, tool, taps] = [
    floorOf(plan),
    Object.hasOwn(TOOLS, view.tool) && TOOLS[view.tool],
    state.draft.taps ?? [],
  ];
  const marks = (frame) => [
    Points(frame, floor),
    taps.map((tap, index) =>
      Pin(frame, tap, tool.snaps ? (index >> 1) + 1 : index + 1, tool.snaps && index % 2 ? "spot" : "pin"),
    ),
  ];
  const choices = plans.map((each) => [
    shortName(each),
    keyOf(each) === keyOf(plan),
    () => go({ ...floorOf(each), tool: null }),
  ]);
  const advice = state.draft.mayNotFit
    ? "If the dots are not where you recorded them, line up the picture."
    : "Measure a distance that you know to make that exact.";
  return Card(
    "Floor plans",
    Chips("Floor", plans.some(floorName) ? choices : []),
    Plan(floor, marks, tool && ((point, scale) => useTool(tool, floor, point, scale)), true),
    tool
      ? [
          h(
            "p",
            { class: "instruction", role: "status" },
            `Step ${Math.min(taps.length + 1, tool.steps.length)} of ${tool.steps.length}. ${tool.steps[taps.length] ?? ""}`,
          ),
          Buttons(
            Button("Cancel", () => go({ tool: null })),
            Button(tool.typed[0], () => tool.typed[1](floor)),
          ),
        ]
      : [
          h(
            "p",
            { class: state.draft.mayNotFit ? "instruction" : "note" },
            `The picture is ${+plan.width_m.toFixed(1)} m wide. ${advice}`,
          ),
          Buttons(
            Button("Measure", () => go({ ...floor, tool: "measure" })),
            Button("Line up", () => go({ ...floor, tool: "line-up" })),
            Button("Replace…", () => replace(floor)),
            Button("Rename…", () => renameFloor(floor)),
            Button("Delete…", () => edit("delete-plan", floor, "Delete this plan?", "Delete")),
            Button("Add a plan…", add),
          ),
        ],
  );
}
