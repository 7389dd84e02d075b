// Adding floor plans, and scaling and lining them up.

import { act, attempt, edit, editTyped } from "../actions.js";
import { h } from "../dom.js";
import { anyPlanOf, chosenFloor, distance, floorOf, floors, fromPicture, keyOf, on } from "../floors.js";
import { request, url } from "../server.js";
import { go, setDraft, state, view } from "../state.js";
import { floorName, number } from "../words.js";
import { Button, Buttons, Card, Chips, Note, Primary } from "./basics.js";
import { shortName } from "./choices.js";
import { ask } from "./dialog.js";
import { floorFields, renameFloor, typedFloor } from "./floor-names.js";
import { Pin, Points } from "./marks.js";
import { Plan } from "./plan.js";
import { GapMark, placedOn, ReceiverMarks } from "./receivers.js";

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

// The form stays open, with what was typed, until the server has taken the picture.
async function upload(form, queryOf) {
  let reply;
  const check = async (values) => {
    if (values.picture.size > MOST_BYTES) throw new Error("The picture is past the limit of 10 MiB: shrink it.");
    reply = await request(url("plan", queryOf(values)), { method: "PUT", body: values.picture });
  };
  const values = await ask({ ...form, check });
  if (!values) return;
  const query = queryOf(values);
  go({ family: query.family.toLowerCase(), ...floorOf(query), tool: null });
  attempt(() => reply, query.family);
}

function add() {
  const bare = floors().find((floor) => !anyPlanOf(floor)) ?? floorOf({});
  const family = ["Family, as your scanners will send it", { name: "family", value: "home", required: true }];
  const width = metresField("Its width in metres; a guess will do", "width_m");
  const fields = [PICTURE, ...(state.live.family ? [] : [family]), ...floorFields(bare), width];
  upload({ title: "Add a floor plan", fields, button: "Add" }, (values) => ({
    family: values.family?.trim() ?? state.live.family,
    ...typedFloor(values),
    width_m: number(values.width_m),
  }));
}

function replace(floor) {
  const text = "You will then line it up with the recorded points. This can be undone.";
  upload({ title: "Replace the picture", text, fields: [PICTURE], button: "Replace" }, () => ({
    family: state.live.family,
    ...floor,
  }));
}

function rescale(floor, title, field, widthOf) {
  const body = (values) => ({ ...floor, width_m: widthOf(number(values.metres)) });
  return editTyped("rescale-plan", { title, fields: [field] }, body, "Rescale");
}

function typeWidth(floor) {
  const field = metresField("The picture's width in metres", "metres", anyPlanOf(floor).width_m.toFixed(2));
  return rescale(floor, "Set the scale", field, (metres) => metres);
}

const bottomEdge = (plan) => [0, plan.width_m].map((across) => Object.values(fromPicture(plan, [across, 0])));

function typeCorner(floor) {
  const plan = anyPlanOf(floor);
  const fields = [
    metresField("x at its left edge", "x", plan.left_m.toFixed(2)),
    metresField("y at its bottom edge", "y", plan.bottom_m.toFixed(2)),
    metresField("Its width", "width", plan.width_m.toFixed(2)),
  ];
  const body = (values) => {
    const [x, y, width] = [values.x, values.y, values.width].map(number);
    return { ...floor, points: bottomEdge(plan).map((corner, end) => [x + end * width, y, ...corner]) };
  };
  return editTyped("line-up-plan", { title: "Place the picture, in metres", fields }, body, "Line up");
}

function pin(floor, taps) {
  const text = "Copy each point's latitude and longitude from a map, such as 51.50073, -0.12463.";
  const pattern = "\\s*\\(?-?\\d+(\\.\\d+)?[,; ]+-?\\d+(\\.\\d+)?\\)?\\s*";
  const fields = taps.map((_, index) => [`Point ${index + 1}`, { name: index, required: true, pattern, title: text }]);
  const degrees = (typed) => typed.match(/-?[\d.]+/g).map(Number);
  const body = (values) => ({ ...floor, points: taps.map(({ x, y }, index) => [x, y, ...degrees(values[index])]) });
  return editTyped("pin-plan", { title: "Pin the plan to the map", text, fields }, body, "Pin");
}

// A tool asks for taps, one step after another, and then acts on them.
const TOOLS = {
  measure: {
    steps: ["Tap one end of a distance that you know.", "Now tap its other end."],
    typed: ["Type the width instead…", typeWidth],
    finish(floor, [a, b]) {
      const widthOf = (metres) => (anyPlanOf(floor).width_m * metres) / (distance(a, b) || 1e-6);
      return rescale(floor, "How far is that?", metresField("Distance in metres", "metres"), widthOf);
    },
  },
  pin: { steps: ["Tap a corner that you can find on a map.", "Tap another, far from the first."], finish: pin },
  receiver: {
    steps: ["Tap where the receiver is."],
    finish: (floor, [{ x, y }]) => act("change-receiver", { ...floor, receiver: view.receiver, x, y }),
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
    finish(floor, [a, b, c, d]) {
      const points = [
        [a.x, a.y, b.x, b.y],
        [c.x, c.y, d.x, d.y],
      ];
      return edit("line-up-plan", { ...floor, points }, "Line up the picture?", "Line up");
    },
  },
};

async function useTool(tool, floor, point, scale) {
  const pixelsTo = (other) => distance(other, point) * scale;
  const before = state.draft.taps ?? [];
  if (before.length === tool.steps.length) return;
  const nearest = [...state.survey.points.filter(on(floor)), ...placedOn(floor)].sort(
    (a, b) => pixelsTo(a) - pixelsTo(b),
  )[0];
  const taps = [
    ...before,
    tool.snaps && before.length % 2 === 0 && nearest && pixelsTo(nearest) < SNAP_PX ? nearest : point,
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
  const plan = (state.survey && anyPlanOf(chosenFloor())) || plans[0];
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
    ReceiverMarks(frame, floor),
    !tool && GapMark(frame, floor),
    taps.map((tap, index) =>
      Pin(frame, tap, tool.snaps ? (index >> 1) + 1 : index + 1, tool.snaps && index % 2 ? "spot" : "pin"),
    ),
  ];
  const choices = plans.map((each) => [
    shortName(each),
    keyOf(each) === keyOf(plan),
    () => go({ ...floorOf(each), tool: view.tool === "receiver" ? view.tool : null }),
  ]);
  const start = (name) => () => go({ ...floor, tool: name });
  const fits = () => act("line-up-plan", { ...floor, points: bottomEdge(plan).map((end) => [...end, ...end]) });
  const typed = async () => (await tool.typed[1](floor)) && go({ tool: null });
  const step = tool && `Step ${Math.min(taps.length + 1, tool.steps.length)} of ${tool.steps.length}.`;
  const [advice, ...buttons] = tool
    ? [
        `${step} ${tool.steps[taps.length] ?? ""}`,
        Button("Cancel", () => go({ tool: null })),
        tool.typed && Button(tool.typed[0], typed),
      ]
    : plan.lined_up
      ? [
          `The picture is ${+plan.width_m.toFixed(1)} m wide. If that is not right, measure a distance that you know.`,
          Button("Measure", start("measure")),
          Button("Line up", start("line-up")),
          plan.pins
            ? Button("Take off the map", () => act("unpin-plan", floor))
            : Button("Pin to the map", start("pin")),
        ]
      : [
          "This picture is not lined up. Are the dots where you recorded them?",
          Primary("Line up", start("line-up")),
          Button("They are", fits),
        ];
  return Card(
    "Floor plans",
    Chips("Floor", plans.some(floorName) ? choices : []),
    h.p({ class: tool || !plan.lined_up ? "instruction" : "note", role: "status" }, advice),
    Plan(floor, marks, tool && ((point, scale) => useTool(tool, floor, point, scale)), true),
    Buttons(
      buttons,
      !tool && [
        Button("Replace…", () => replace(floor)),
        Button("Rename…", () => renameFloor(floor)),
        Button("Delete…", () => edit("delete-plan", floor, "Delete this plan?", "Delete")),
        Button("Add a plan…", add),
      ],
    ),
  );
}
