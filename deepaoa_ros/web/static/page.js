// Asks for the state four times a second, and draws it. Text only ever goes in as text.
const RADIUS = 160, RANGE_DB = 30, HISTORY_S = 60, PERIOD_MS = 250, TIMEOUT_MS = 2000;
const byId = (id) => document.getElementById(id);
const colour = (index) => `c${index % 4}`;
const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(1)}`;

function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}
const line = (points, style) => shape("polyline", { points: points.join(" "), class: style });
const label = ([x, y], text) => shape("text", { x, y }, text);
const dot = ([cx, cy], r, style) => shape("circle", { cx, cy, r, class: `dot ${style}` });
const item = (textContent, className) => Object.assign(document.createElement("li"), { textContent, className });

// Ahead is up, and a positive azimuth is to the left.
function towards(azimuthDeg, radius) {
  const angle = (azimuthDeg * Math.PI) / 180;
  return [-radius * Math.sin(angle), -radius * Math.cos(angle)];
}

function images(bearing) {
  const direct = [bearing.azimuth_deg, bearing.stale ? "stale" : "direct"];
  return bearing.mirror && !bearing.stale ? [direct, [180 - bearing.azimuth_deg, "mirror"]] : [direct];
}

function drawPolar({ bearings, spectrum, heading_deg }) {
  const parts = [1, 2, 3].map((ring) => shape("circle", { r: (RADIUS * ring) / 3, class: "grid" }));
  for (let angle = -150; angle <= 180; angle += 30) {
    parts.push(line([[0, 0], towards(angle, RADIUS)], "grid"), label(towards(angle, RADIUS + 19), angle ? `${angle}°` : "ahead"));
  }
  const rim = spectrum.map((db, index) => towards(-180 + (360 * index) / spectrum.length, RADIUS * Math.max(0, 1 + db / RANGE_DB)));
  parts.push(shape("polygon", { points: rim.join(" "), class: "spectrum" }));
  const ordered = [...bearings].sort((a, b) => b.azimuth_deg - a.azimuth_deg);
  ordered.forEach((bearing, index) => {
    for (const [azimuth, style] of images(bearing)) {
      const reach = Math.min(2 * bearing.sigma_deg, 180);
      const arc = Array.from({ length: 41 }, (_, step) => towards(azimuth + reach * (step / 20 - 1), RADIUS));
      parts.push(line([[0, 0], ...arc], `wedge ${colour(index)} ${style}`));
      parts.push(line([[0, 0], towards(azimuth, RADIUS)], `ray ${colour(index)} ${style}`));
    }
  });
  byId("polar").replaceChildren(...parts);
  const rows = ordered.map((bearing, index) => {
    const compass = heading_deg === null ? "" : `, ${((heading_deg - bearing.azimuth_deg + 720) % 360).toFixed(0)}° true`;
    const age = bearing.stale ? `, ${bearing.age_s.toFixed(0)} s ago` : "";
    const text = `${signed(bearing.azimuth_deg)}° ± ${(2 * bearing.sigma_deg).toFixed(1)}°${compass}, ${bearing.frequency_mhz} MHz${age}`;
    return item(text, `${colour(index)} ${bearing.stale ? "stale" : ""}`);
  });
  byId("bearings").replaceChildren(...(rows.length ? rows : [item("No signal yet.", "")]));
}

function drawHistory({ history }) {
  const limit = history.some(([, azimuths]) => azimuths.some((azimuth) => Math.abs(azimuth) > 90)) ? 180 : 90;
  const place = (ageS, azimuth) => [350 * (1 - ageS / HISTORY_S), (-100 * azimuth) / limit];
  const parts = [-1, -0.5, 0, 0.5, 1].flatMap((share) => [
    line([place(HISTORY_S, share * limit), place(0, share * limit)], "grid"),
    label([-22, -100 * share], `${share * limit}°`),
  ]);
  parts.push(label([14, 116], `-${HISTORY_S} s`), label([340, 116], "now"));
  for (const [ageS, azimuths] of history) parts.push(...azimuths.map((azimuth) => dot(place(ageS, azimuth), 1.6, "c1")));
  byId("history").replaceChildren(...parts);
}

function drawPlan({ stations, transmitters }) {
  const points = [...stations.flatMap((station) => station.path), ...transmitters.map(({ at }) => at)];
  byId("plan").parentElement.hidden = !points.length;
  const ranges = [0, 1].map((axis) => points.map((point) => point[axis])).map((all) => [Math.min(...all), Math.max(...all)]);
  const scale = 290 / Math.max(100, ...ranges.map(([low, high]) => high - low));
  const place = (point) => ranges.map(([low, high], axis) => (point[axis] - (low + high) / 2) * (axis ? -scale : scale));
  const barM = 10 ** Math.floor(Math.log10(150 / scale));
  const parts = [line([[-195, 185], [-195 + barM * scale, 185]], "ray thin"), label([-170, 172], `${barM} m`)];
  stations.forEach(({ name, path, bearings, heading_deg }, index) => {
    if (!path.length) return;
    const [x, y] = place(path.at(-1));
    for (const [azimuth, style] of heading_deg === null ? [] : bearings.flatMap(images)) {
      const [dx, dy] = towards(azimuth - heading_deg, 600);
      parts.push(line([[x, y], [x + dx, y + dy]], `ray thin ${colour(index)} ${style}`));
    }
    parts.push(line(path.map(place), `ray ${colour(index)}`), dot([x, y], 5, colour(index)), label([x, y + 18], name));
  });
  for (const { id, at, ellipse: [major, minor, bearing] } of transmitters) {
    const [x, y] = place(at), transform = `translate(${x} ${y}) rotate(${bearing})`;
    parts.push(shape("ellipse", { rx: minor * scale, ry: major * scale, transform, class: "ray thin" }));
    parts.push(dot([x, y], 2, ""), label([x + 26, y], id));
  }
  byId("plan").replaceChildren(...parts);
  byId("transmitters").replaceChildren(...transmitters.map((own) => item(`${own.id}: ${own.place} ± ${own.ellipse[0].toFixed(0)} m`, "")));
}

function drawCoverage(counts) {
  byId("coverage").parentElement.hidden = !counts.length;
  const bars = counts.map((count, sector) => {
    const height = (48 * Math.log1p(count)) / Math.log1p(Math.max(...counts, 1));
    return shape("rect", { x: 176 - 10 * sector, y: -height, width: 8, height, class: "dot c2" });
  });
  const names = ["behind", "left", "ahead", "right", "behind"].map((name, index) => label([index * 88 - 176, 11], name));
  byId("coverage").replaceChildren(line([[-185, 0], [185, 0]], "grid"), ...bars, ...names);
}

function draw(state) {
  const chooser = byId("station"), names = state.stations.map(({ name }) => name);
  if (names.join() !== [...chooser.options].map(({ text }) => text).join()) {
    const chosen = chooser.value;
    chooser.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  }
  chooser.hidden = names.length < 2;
  const station = state.stations[chooser.selectedIndex] ?? { bearings: [], spectrum: [], history: [], heading_deg: null };
  drawPolar(station);
  drawHistory(station);
  drawPlan(state);
  drawCoverage(state.coverage);
  const faults = state.health.filter(({ level }) => level);
  const shown = [...faults, ...state.health.filter(({ level, text }) => !level && !/^(Running|Serving|Playing)/.test(text))];
  const verdict = faults.length || !state.health.length ? [] : [item("All is well.", "c2")];
  byId("health").replaceChildren(...verdict, ...shown.map(({ node, level, text }) => item(`${node}: ${text}`, `level${level}`)));
}

for (let heardAt = Date.now(); ; ) {
  try {
    draw(await (await fetch("state.json", { signal: AbortSignal.timeout(TIMEOUT_MS) })).json());
    heardAt = Date.now();
    byId("link").textContent = "Live";
    document.body.className = "";
  } catch {
    byId("link").textContent = `No connection for ${Math.round((Date.now() - heardAt) / 1000)} s: this is old data`;
    document.body.className = "lost";
  }
  await new Promise((resume) => setTimeout(resume, PERIOD_MS));
}
