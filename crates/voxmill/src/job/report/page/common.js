// Names from files reach the page only as text nodes and as attributes' values, never as markup.

const byId = (id) => document.getElementById(id);
const facts = JSON.parse(byId("facts").textContent);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((it) => it != null && it !== false));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function drawn(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Options are chosen by their place, since a name's spaces would not survive as a value.
function offer(select, names, changed, chosen = 0) {
  select.replaceChildren(...names.map((name) => element("option", {}, name)));
  select.selectedIndex = chosen;
  select.onchange = () => changed(select.selectedIndex);
  changed(chosen);
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

function shown(value, digits = 4) {
  if (value == null || value === "") return "no value";
  if (typeof value === "string") return value;
  const size = Math.abs(value);
  if (size >= 1e9 || (size < 1e-4 && size > 0)) return value.toExponential(2);
  return size >= 1000 ? WHOLE.format(value) : String(Number(value.toPrecision(digits)));
}

const counted = (count, noun) => `${shown(count)} ${noun}${count === 1 ? "" : "s"}`;
const unitText = (unit) =>
  unit === "pixel" ? "pixels" : unit === "unknown" ? "in the file's unit" : unit;
const sorted = (values) => Float64Array.from(values.filter((it) => it != null)).sort();
const distinct = (values) => [...new Set(values)];

function quantile(ordered, share) {
  const place = (ordered.length - 1) * share;
  const [low, high] = [Math.floor, Math.ceil].map((round) => ordered[round(place)]);
  return low + (high - low) * (place % 1);
}

class Table {
  constructor({ rows, columns }) {
    this.rows = rows;
    this.columns = new Map(columns.map(([name, it]) => [name, it.numbers ?? it.texts]));
    this.numeric = columns
      .filter(([, it]) => it.numbers?.some((value) => value != null))
      .map(([name]) => name);
  }

  cell(name, row) {
    return this.columns.get(name)?.[row] ?? null;
  }
}

const tables = new Map(Object.entries(facts.tables).map(([name, it]) => [name, new Table(it)]));
const imageTable = tables.get("images.csv") ?? new Table({ rows: 0, columns: [] });
const wellTable = tables.get("wells.csv");
const wellKey = (table, row) =>
  JSON.stringify(["plate", "well", "frame"].map((it) => table.cell(it, row) ?? ""));

// In the order of images.csv.
const images = facts.images.sort((a, b) => (a.row ?? 1e15) - (b.row ?? 1e15));
// The folders that all files share are left out of their short names.
const shared = images
  .reduce((start, { file }) => {
    while (!file.startsWith(start)) start = start.slice(0, -1);
    return start;
  }, images[0]?.file ?? "")
  .replace(/[^\\/]*$/, "");
for (const image of images) {
  const cell = (name) => imageTable.cell(name, image.row);
  const parts = (...all) => all.filter((it) => it).join(", ");
  const part = parts(
    image.series != null && `series ${image.series}`,
    image.series_name,
    image.time != null && `time point ${image.time}`,
  );
  image.cell = cell;
  image.title = parts(image.file, part);
  image.name = parts(image.file.slice(shared.length) || image.file, part);
  image.place = parts(cell("plate"), cell("well"), cell("site") && `site ${cell("site")}`);
  image.well = wellKey(imageTable, image.row);
  image.doubts = [...image.warnings];
}
const finished = images.filter((it) => it.error == null);

// An image's objects are doubtful if there are none, or if their size is unlike the others'.
const ODD_SIZE = 1.5;
for (const unit of distinct(finished.map((it) => it.choices?.unit))) {
  const sized = finished.filter((it) => it.choices?.diameter && it.choices.unit === unit);
  const usual = quantile(sorted(sized.map((it) => it.choices.diameter)), 0.5);
  for (const image of sized.length > 2 ? sized : []) {
    const own = image.choices.diameter;
    if (Math.max(own / usual, usual / own) > ODD_SIZE) {
      image.doubts.push(
        `the diameter is ${shown(own)} ${unitText(unit)}, and the batch's median is ${shown(usual)}`,
      );
      image.isOddSized = true;
    }
  }
}
for (const image of finished) if (image.cell("count") === 0) image.doubts.push("nothing was found");
