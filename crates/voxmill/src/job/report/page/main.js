// Puts the page together.

const FIRST_PROBLEMS = 5;
const MORE_PROBLEMS = 200;
// Columns that say which row it is, and measure nothing.
const IDENTIFIERS = [
  "file",
  "series",
  "series_name",
  "well",
  "plate",
  "frame",
  "unit",
  "error",
  "label",
];
// The histograms start with the first of these that a table has.
const FAVOURITES = [
  /^area$/,
  /ratio/,
  /^spots/,
  /^cell_area$/,
  /^intensity_mean$/,
  /^confidence$/,
  /^intensity_mean_c/,
  /^intensity_/,
];

function showHeader() {
  document.title = `${facts.folder}: voxmill report`;
  byId("title").textContent = facts.folder;
  const counts = imageTable.columns.get("count");
  const isSegmented = facts.runs.every((it) => it.settings.command === "segment");
  const [failed, warned] = [
    images.length - finished.length,
    finished.filter((it) => it.warnings.length).length,
  ];
  const totals = [
    counted(finished.length, "image"),
    wellTable && counted(wellTable.rows, "well"),
    counts &&
      counted(
        counts.reduce((sum, it) => sum + it, 0),
        isSegmented ? "object" : "row",
      ),
    warned && element("span", { class: "warning" }, `${shown(warned)} with warnings`),
    failed && element("span", { class: "failure" }, `${shown(failed)} failed`),
  ];
  byId("totals").append(
    ...totals
      .filter((it) => it)
      .flatMap((it) => [" · ", it])
      .slice(1),
  );
  const link = (name) => element("a", { href: `./${encodeURIComponent(name)}` }, name);
  byId("files").append(...[...tables.keys(), "voxmill.json"].map(link));
}

function showProblems() {
  const named = (image, text) => (text.includes(image.file) ? text : `${image.title}: ${text}`);
  const problems = [
    ...facts.messages.map((text) => ["warning", text]),
    ...images.filter((it) => it.error != null).map((it) => ["failure", named(it, it.error)]),
    ...images.flatMap((it) => it.warnings.map((text) => ["warning", named(it, text)])),
  ];
  const [list, more] = [byId("problem-list"), byId("more-problems")];
  const item = ([kind, text]) =>
    element(
      "li",
      {},
      element("b", { class: kind }, kind === "failure" ? "Failed " : "Warning "),
      text,
    );
  const add = (count) => {
    list.append(...problems.splice(0, count).map(item));
    more.hidden = !problems.length;
    more.textContent = `Show more (${shown(problems.length)} left)`;
  };
  byId("problems").hidden = !problems.length;
  more.onclick = () => add(MORE_PROBLEMS);
  add(FIRST_PROBLEMS);
}

function showMeasurements() {
  const table = wellTable ?? imageTable;
  const names = (wellTable ? [...table.columns.keys()] : table.numeric).filter(
    (it) => !IDENTIFIERS.includes(it),
  );
  if (!names.length) return;
  const plates = wellTable ? [...platesOfWells()] : [];
  const hint = wellTable
    ? "Click a well to see its images. A red corner marks a warning or a failure."
    : "A dot for each image, in the order of the tables. Doubtful ones are orange. Click one to see it.";
  const say = (text) => (byId("overview-caption").textContent = text ?? hint);
  let plate = 0;
  const show = () => {
    const name = gallery.column;
    if (wellTable) {
      const [grid, legend] = heatMap(name, plates[plate][1], say);
      byId("overview").replaceChildren(grid);
      byId("legend").replaceChildren(...legend);
    } else {
      const pointed = (it) => say(it && `${it.image.name}: ${shown(it.value)}`);
      byId("overview").replaceChildren(
        dotPlot(name, pointed, (image) => choose(image.name, (it) => it === image)),
      );
    }
    say(null);
    const isNumeric = table.numeric.includes(name);
    const [svg, caption] = isNumeric
      ? histogram(table.columns.get(name), name, wellTable ? "well" : "image", [450, 280])
      : ["", ""];
    byId("spread").replaceChildren(svg);
    byId("spread-caption").textContent = caption;
  };
  byId("measurements").hidden = false;
  byId("overview-title").textContent = wellTable ? "Wells" : "Images";
  offer(
    byId("column"),
    names,
    (at) => {
      gallery.column = names[at];
      show();
      showGallery();
    },
    Math.max(0, names.indexOf("count")),
  );
  if (plates.length > 1) {
    byId("plate-choice").parentNode.hidden = false;
    offer(
      byId("plate-choice"),
      plates.map((it) => it[0]),
      (at) => {
        plate = at;
        show();
      },
    );
  }
}

function showDistributions() {
  const measured = (table) => table.numeric.filter((it) => !IDENTIFIERS.includes(it));
  const joined = [...tables].filter(
    ([name, table]) => name.startsWith("combined") && measured(table).length,
  );
  if (!joined.length) return;
  joined.sort(([a], [b]) => a.length - b.length);
  byId("distributions").hidden = false;
  byId("table-choice").parentNode.hidden = joined.length < 2;
  offer(
    byId("table-choice"),
    joined.map((it) => it[0]),
    (at) => {
      const [table, names] = [joined[at][1], measured(joined[at][1])];
      const sample = table.columns.get(names[0]).length;
      const units = distinct(table.columns.get("unit") ?? []).filter((it) => it);
      byId("sample-note").textContent = [
        sample < table.rows && `A random sample of ${shown(sample)} out of ${shown(table.rows)}.`,
        units.length &&
          `${units.length > 1 ? "Units of length are mixed" : "Unit of length"}: ${units.join(", ")}.`,
      ]
        .filter((it) => it)
        .join(" ");
      const panel = (first) => {
        const [select, plot, caption] = [
          element("select", { "aria-label": "Column" }),
          element("div"),
          element("figcaption"),
        ];
        offer(
          select,
          names,
          (at) => {
            const [svg, text] = histogram(
              table.columns.get(names[at]),
              names[at],
              "object",
              [270, 150],
            );
            plot.replaceChildren(svg);
            caption.textContent = text;
          },
          names.indexOf(first),
        );
        return element("figure", {}, select, plot, caption);
      };
      const favourites = FAVOURITES.map((form) => names.findLast((it) => form.test(it))).filter(
        (it) => it,
      );
      byId("histograms").replaceChildren(
        ...distinct([...favourites, ...names])
          .slice(0, 4)
          .map(panel),
      );
    },
  );
}

showHeader();
showProblems();
showMeasurements();
showDistributions();
startGallery();
showMethods();
