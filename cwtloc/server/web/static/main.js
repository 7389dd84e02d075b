// The page's frame.

import { Button, Link, Note, tab } from "./components/basics.js";
import { Guide, Welcome } from "./components/guide.js";
import { h, show } from "./dom.js";
import { open, poll } from "./server.js";
import { changed, isOwner, onChange, state, view } from "./state.js";
import { Check } from "./tabs/check.js";
import { Live } from "./tabs/live.js";
import { Record } from "./tabs/record.js";
import { Setup } from "./tabs/setup.js";
import { Survey } from "./tabs/survey.js";

const TABS = {
  live: ["Live", Live],
  record: ["Record", Record],
  check: ["Check", Check],
  survey: ["Survey", Survey],
  setup: ["Set up", Setup],
};
const current = () => (isOwner && Object.hasOwn(TABS, view.tab) ? view.tab : "live");
let families = [];

function Header() {
  families = state.live?.families ?? families;
  const onchange = (event) =>
    open({ ...tab(current()), family: event.target.value, device: null, follow: null, recordings: null, rooms: null });
  return h.header(
    h.h1("cwtloc"),
    families.length > 1
      ? h.select(
          { "aria-label": "Family", value: view.family ?? "", onchange },
          families.map((name) => h.option({ value: name }, name)),
        )
      : h.span({ class: "family" }, families[0]),
    isOwner &&
      h.nav(
        Object.entries(TABS).map(([name, [title]]) =>
          Link(title, tab(name), { "aria-current": name === current() ? "page" : null }),
        ),
      ),
  );
}

function Body() {
  const { live, survey } = state;
  if (!live || (live.family && !survey)) return Note("Loading…");
  const isEmpty = !live.family || (!live.devices.length && (current() === "live" || !survey.rooms.length));
  if (!isOwner) return live.devices.length ? Live() : Note("No device is scanning yet.");
  if (isEmpty && !live.receivers) return current() === "setup" ? [null, Setup()] : Welcome();
  // It would move the plan under a walker's finger.
  const isBusy =
    current() === "record" &&
    live.devices.find((device) => device.name === view.device)?.recording?.outcome === "recording";
  return [!isBusy && !view.tool && Guide(), h.div({ key: current() }, TABS[current()][1]())];
}

function Toast() {
  const { toast } = state;
  const close = Button("×", () => changed({ toast: null }), { "aria-label": "Close" });
  const shown =
    toast &&
    h.div(
      { class: toast.failed ? "toast failed" : "toast" },
      h.p(toast.text),
      toast.undo && Button("Undo", toast.undo),
      close,
    );
  return h.div({ "aria-live": "polite" }, shown);
}

onChange(() => {
  const wasActing = document.activeElement.closest(".action");
  const problems = [
    state.offline && `${state.offline} What you see may be old.`,
    ...new Set(state.live?.problems),
  ].filter(Boolean);
  show(
    document.getElementById("app"),
    Header(),
    h.div(
      { role: "alert" },
      problems.map((text) => h.p({ class: "problem" }, text)),
    ),
    h.main(Body()),
    Toast(),
  );
  // The button that had the focus has given way to another.
  if (wasActing && (document.activeElement === document.body || document.activeElement.matches(":disabled")))
    /** @type {HTMLElement} */ (document.querySelector(".action"))?.focus({ preventScroll: true });
});

// FIND3's scanners link to /view/location/FAMILY/DEVICE.
const linked = location.pathname.match(/\/view\/\w+\/([^/]+)(?:\/(.+))?/);
if (linked) {
  const [family, device] = linked.slice(1).map((name) => decodeURIComponent(name ?? "").toLowerCase());
  history.replaceState(null, "", `?${new URLSearchParams({ family, ...(device && { follow: device }) })}`);
}
poll();
