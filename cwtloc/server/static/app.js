// Tabs, refreshing, and the Live, Record and Check tabs.

import { age, byId, colourOf, count, element, fill, fillOptions, get, levelName, onSubmit, percent, post, state, toast } from "./common.js";
import { drawPlan, onTap } from "./plan.js";
import { drawSurvey } from "./survey.js";

const REFRESH_MS = 1000;
const SURVEY_REFRESH_MS = { survey: 3000, record: 5000, live: 60000, check: 60000 };

// The Android app links to view/location/FAMILY/DEVICE.
const linked = location.pathname.match(/\/view\/[^/]+\/([^/]+)(?:\/(.+))?/)?.slice(1).map((part) => decodeURIComponent(part ?? ""));
state.family = linked?.[0] ?? "";
let preferredDevice = linked?.[1].toLowerCase();
let surveyTime = -Infinity;

function deviceCard({ name, location, confidence, detail, colour }) {
  const card = element("li", {}, name, element("strong", {}, location), element("small", {}, [confidence, ...detail].filter(Boolean).join(" · ")));
  card.style.borderColor = colour;
  return card;
}

function drawDevices() {
  const cards = state.live.devices.map((device) => ({
    name: device.name,
    location: device.status === "unknown" ? "unknown" : device.location,
    confidence: device.status === "ok" && (device.room ?? device.floor ?? device.building) !== null && `${percent(device.confidence)} sure`,
    detail: [device.room && levelName(device), device.radius_m !== null && `±${device.radius_m.toFixed(1)} m`, age(device.age_s)],
    colour: device.status === "ok" ? colourOf(device) : "#8b96a1",
  }));
  fill(byId("devices"), cards, deviceCard);
  byId("no-model").hidden = state.live.has_model;
}

function drawLabelling() {
  const { devices, rooms, checks } = state.live;
  const names = devices.map((device) => device.name);
  fillOptions(byId("device"), names);
  if (names.includes(preferredDevice)) [byId("device").value, preferredDevice] = [preferredDevice, undefined];
  fillOptions(byId("rooms"), rooms);
  const device = devices.find((each) => each.name === byId("device").value);
  const recording = device?.recording;
  const seen = device ? `Its last scan came ${age(device.age_s)}.` : "";
  byId("recording").textContent = recording ? `Stay there: ${count(recording.remaining, "scan")} to go. ${seen}` : `Not recording. ${seen}`;
  byId("stop").hidden = !recording;
  byId("tally").textContent = checks.total ? `${checks.hits} of ${checks.total} right.` : "Nothing checked yet.";
  byId("learn-misses").hidden = !checks.misses;
  byId("reset-checks").hidden = !checks.total;
}

function draw() {
  const ready = Boolean(state.live?.family);
  for (const button of document.querySelectorAll("[data-tab]")) button.ariaCurrent = String(button.dataset.tab === state.tab);
  for (const part of document.querySelectorAll("[data-tabs]")) part.hidden = !(ready && part.dataset.tabs.split(" ").includes(state.tab));
  if (!state.live) return;
  byId("empty").hidden = ready;
  fillOptions(byId("family"), state.live.families);
  Object.assign(byId("family"), { hidden: !state.live.families.length, value: state.family });
  if (!ready) return;
  drawDevices();
  drawLabelling();
  drawPlan();
  drawSurvey();
}

async function refresh() {
  const asked = state.family;
  try {
    const live = await get("live");
    if (state.family !== asked) return;
    Object.assign(state, { live, family: live.family ?? asked });
    if (live.family && performance.now() - surveyTime > SURVEY_REFRESH_MS[state.tab]) {
      surveyTime = performance.now();
      draw();
      const survey = await get("survey");
      if (state.family === live.family) state.survey = survey;
    }
    byId("offline").hidden = true;
  } catch {
    byId("offline").hidden = false;
  }
  draw();
}

function refreshAll() {
  surveyTime = -Infinity;
  refresh();
}

function sayWhere(spot) {
  const where = { device: byId("device").value, room: byId("room").value };
  if (state.tab === "record") post("record", { ...where, ...spot, scans: Number(byId("scans").value) });
  if (state.tab === "check") post("check", { ...where, ...spot });
}

for (const button of document.querySelectorAll("[data-tab]")) {
  button.onclick = () => {
    state.tab = button.dataset.tab;
    byId("room").value = ""; // a room named for a check must not label the next recording
    draw();
    refreshAll();
  };
}
byId("family").onchange = (event) => {
  Object.assign(state, { family: event.target.value, survey: null });
  refreshAll();
};
onTap(sayWhere);
onSubmit("labelling", () => (byId("room").value.trim() ? sayWhere({}) : toast("Name the room, or tap the plan.", true)));
byId("stop").onclick = () => post("stop-recording", { device: byId("device").value });
byId("learn-misses").onclick = () => post("learn-misses");
byId("reset-checks").onclick = () => post("reset-checks");
byId("address").textContent = document.baseURI.replace(/\/$/, "");
addEventListener("changed", refreshAll);

for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
