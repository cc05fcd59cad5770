// The heat map of a plate.

// Rows and columns of the plates that are made.
const LAYOUTS = [
  [2, 3],
  [3, 4],
  [4, 6],
  [6, 8],
  [8, 12],
  [16, 24],
  [32, 48],
  [48, 72],
];
// Lightness falls evenly, so the scale also reads in grey and with any colour blindness.
const rampAt = (share) =>
  `hsl(${Math.round(165 + 60 * share)} 55% ${(90 - 68 * share).toFixed(1)}%)`;
const categoryAt = (at) => `hsl(${(205 + at * 137.5) % 360} 55% ${at % 2 ? 80 : 68}%)`;
const MOST_CATEGORIES = 24;

const rowName = (row) => (row >= 26 ? "A" : "") + String.fromCharCode(65 + (row % 26));

function placeOf(well) {
  const [, letters, column] = well.match(/^([A-Z]+)(\d+)$/);
  return [(letters.length - 1) * 26 + letters.charCodeAt(letters.length - 1) - 65, column - 1];
}

// The rows of wells.csv for each plate. Time points that were worked on alone are plates of their own.
function platesOfWells() {
  const plates = new Map();
  for (let row = 0; row < wellTable.rows; row++) {
    const [plate, frame] = ["plate", "frame"].map((it) => wellTable.cell(it, row));
    const name = [plate, frame != null && `time point ${frame}`].filter((it) => it).join(", ");
    if (!plates.has(name)) plates.set(name, []);
    plates.get(name).push(row);
  }
  return plates;
}

// A value's fill and whether that is dark, and the legend. All plates share one scale.
function colouring(name) {
  const values = wellTable.columns.get(name);
  if (!wellTable.numeric.includes(name)) {
    const names = distinct(values.filter((it) => it));
    const places = new Map(names.map((it, at) => [it, at]));
    const swatch = (it, at) =>
      element(
        "span",
        {},
        element("i", { class: "swatch", style: `background: ${categoryAt(at)}` }),
        it,
      );
    return [
      (value) => [categoryAt(places.get(value)), false],
      names.slice(0, MOST_CATEGORIES).map(swatch),
    ];
  }
  const all = sorted(values);
  const [low, high] = [all[0], all.at(-1)];
  const share = (value) => (high > low ? (value - low) / (high - low) : 0.3);
  const stops = [0, 0.25, 0.5, 0.75, 1].map(rampAt);
  const ramp = element("span", {
    class: "ramp",
    style: `background: linear-gradient(to right, ${stops})`,
  });
  return [
    (value) => [rampAt(share(value)), share(value) > 0.62],
    high > low ? [shown(low), ramp, shown(high)] : [`${shown(low)} in every well that has a value`],
  ];
}

function heatMap(name, rows, pointed) {
  const places = wellTable.columns.get("well").map(placeOf);
  const [height, width] = LAYOUTS.find(([down, across]) =>
    places.every(([y, x]) => y < down && x < across),
  );
  const byPlace = new Map(rows.map((row) => [String(places[row]), row]));
  const troubled = new Set(
    images.filter((it) => it.error != null || it.warnings.length).map((it) => it.well),
  );
  const [colour, legend] = colouring(name);
  const well = (row) => {
    if (row == null) return element("div", { class: "well" });
    const [key, title, value] = [
      wellKey(wellTable, row),
      wellTable.cell("well", row),
      wellTable.cell(name, row),
    ];
    const text = `${title}: ${shown(value)}`;
    const button = element("button", {
      class: troubled.has(key) ? "well marked" : "well",
      "aria-label": text,
    });
    if (value != null && value !== "") {
      const [fill, isDark] = colour(value);
      Object.assign(button.style, { background: fill, color: isDark ? "#fff" : "inherit" });
      if (width <= 12) button.append(shown(value, 3));
    }
    button.onmouseenter = button.onfocus = () => pointed(text);
    button.onmouseleave = button.onblur = () => pointed(null);
    button.onclick = () => choose(title, (it) => it.well === key);
    return button;
  };
  // A large plate has room for only some of its numbers and letters.
  const label = (text, at) => element("span", {}, at % Math.ceil(width / 24) ? "" : text);
  const grid = element(
    "div",
    { class: "plate", style: `grid-template-columns: 20px repeat(${width}, minmax(0, 1fr))` },
    label("", 0),
  );
  for (let x = 0; x < width; x++) grid.append(label(String(x + 1), x));
  for (let y = 0; y < height; y++) {
    grid.append(label(rowName(y), y));
    for (let x = 0; x < width; x++) grid.append(well(byPlace.get(String([y, x]))));
  }
  return [grid, legend];
}
