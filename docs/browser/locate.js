// Locating a scan with onnxruntime-web. It gives the answers of Python's Locator, as docs/model-file.md describes them.

/**
 * `info` is what `cwtloc describe MODEL.onnx --json` prints. `scan` maps identifiers to dBm, with MACs in colons.
 * `ages` maps them to the seconds since each was heard, if the scanner tells.
 */
export async function locate(ort, session, info, scan, ages = {}) {
  const freshest = Math.min(...Object.keys(scan).map((name) => ages[name] ?? Infinity));
  const isStale = (name) => ages[name] - freshest > (info.max_age_s ?? Infinity);
  const heard = new Map(
    Object.entries(scan)
      .filter(([name, dbm]) => Number.isFinite(dbm) && dbm >= -130 && dbm <= 0 && !isStale(name))
      .map(([name, dbm]) => [/^(\w\w:){5}\w\w$/.test(name) ? name.toLowerCase() : name, dbm]),
  );
  const rssi = Float32Array.from(info.access_points, (name) => heard.get(name) ?? NaN);
  const outputs = await session.run({ rssi: new ort.Tensor("float32", rssi, [1, rssi.length]) });
  const output = (name) => Number(outputs[name]?.data[0] ?? 0);

  const rule = info.familiarity;
  const known = rssi.filter(Number.isFinite).length;
  const added = heard.size - known;
  const hearsEnough = known >= rule.fewest_known && (known >= rule.few_known || known >= added);
  if (!hearsEnough || output("distance") > rule.max_distance || output("confidence") < rule.least_confidence) {
    return { status: "unknown", confidence: 0 };
  }

  const { places, frame } = info;
  const place = output("place");
  const fix = { status: "ok", confidence: output("confidence") };
  for (const name of ["room", "point", "floor", "building"]) fix[name] = places[name]?.[place] ?? null;
  if (places.x?.some((x, row) => x !== null && places.label[row] === places.label[place])) {
    [fix.x, fix.y] = frame.origin.map((start, axis) => start + outputs.position.data[axis] / frame.metres_per_unit[axis]);
    fix.radius_m = output("radius_m");
  }

  // The site's own routers among new neighbours may have moved house.
  if (rule.usual_counts.length && known === rule.own_routers.filter((column) => Number.isFinite(rssi[column])).length) {
    const replaced = Math.min(1 - known / Math.max(rule.usual_counts[place], 1), added / heard.size);
    fix.confidence *= 1 - 0.5 * Math.min(1, Math.max(0, (replaced - 0.2) / 0.15));
  }
  return fix;
}
