// The overlays, a page at a time. The browser reads only those that come near the screen.

const PAGE = 12;
// A larger overlay is opened only by a click.
const MOST_BYTES = 16 * 2 ** 20;

// An empty image is ranked as if it had this, so that empty wells do not bury unsure images.
const EMPTY_CONFIDENCE = 0.8;

const gallery = { page: 0, order: 0, column: null, chosen: null };

function doubtfulFirst() {
  const usual = quantile(sorted(finished.map((it) => it.cell("count"))), 0.5);
  const oddness = (it) => Math.abs((it.cell("count") ?? usual) - usual) || 0;
  const confidence = (it) =>
    it.cell("confidence_mean") ?? (it.cell("count") === 0 ? EMPTY_CONFIDENCE : 1);
  const rank = (it) => (it.warnings.length ? 2 : it.isOddSized ? 1 : 0);
  return [...finished].sort(
    (a, b) => rank(b) - rank(a) || confidence(a) - confidence(b) || oddness(b) - oddness(a),
  );
}

function byColumn(sign) {
  const value = (it) =>
    typeof it.cell(gallery.column) === "number" ? sign * it.cell(gallery.column) : Number.MAX_VALUE;
  return [...finished].sort((a, b) => value(a) - value(b));
}

const ORDERS = [
  ["doubtful first", doubtfulFirst],
  ["as in the tables", () => finished],
  ["lowest in the column first", () => byColumn(1)],
  ["highest in the column first", () => byColumn(-1)],
];

function thumbnail({ picture: [address, bytes], title }) {
  const frame = element("a", { class: "frame", href: `./${address}`, target: "_blank" });
  if (bytes > MOST_BYTES)
    return filled(frame, {}, [`Open the overlay (${shown(bytes / 2 ** 20, 2)} MiB)`]);
  const picture = element("img", {
    loading: "lazy",
    decoding: "async",
    alt: `Overlay of ${title}`,
    src: `./${address}`,
  });
  picture.onerror = () => frame.replaceChildren("The overlay is not beside this report.");
  return filled(frame, {}, [picture]);
}

function card(image) {
  const value = (name, label = name) =>
    image.cell(name) != null && `${label} ${shown(image.cell(name), 3)}`;
  const numbers = [
    image.place,
    value("count"),
    !image.warnings.length && value("confidence_mean", "confidence"),
  ];
  if (!["count", "confidence_mean"].includes(gallery.column)) numbers.push(value(gallery.column));
  const caption = element(
    "figcaption",
    {},
    element("b", { title: image.title }, image.name),
    numbers.filter((it) => it).join(" · "),
    image.error != null && element("div", { class: "failure" }, image.error),
    ...image.doubts.map((it) => element("div", { class: "warning" }, it)),
  );
  return element("figure", { class: "card" }, image.picture && thumbnail(image), caption);
}

function showGallery(page = 0) {
  const text = byId("find").value.trim().toLowerCase();
  const isFound = (it) => `${it.title} ${it.place}`.toLowerCase().includes(text);
  // A well's failed images are shown with its others.
  const failed = gallery.chosen ? images.filter((it) => it.error != null) : [];
  const all = [...failed, ...ORDERS[gallery.order][1]()].filter(
    (it) => (gallery.chosen?.has(it) ?? true) && isFound(it),
  );
  const [start, end] = [page * PAGE, Math.min((page + 1) * PAGE, all.length)];
  gallery.page = page;
  byId("cards").replaceChildren(...all.slice(start, end).map(card));
  byId("shown").textContent = all.length
    ? `${shown(start + 1)} to ${shown(end)} of ${counted(all.length, "image")}`
    : "No images.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end >= all.length;
  byId("clear").hidden = !gallery.chosen;
}

// Shows only some images, until the button beside the heading is pressed.
function choose(name, has) {
  gallery.chosen = { has };
  byId("find").value = "";
  byId("clear").textContent = `${name} ×`;
  showGallery();
  byId("gallery").scrollIntoView();
}

function startGallery() {
  const hasPictures = finished.some((it) => it.picture);
  byId("gallery-title").textContent = hasPictures ? "Overlays" : "Files";
  byId("view").parentNode.hidden = !hasPictures;
  byId("view").onchange = (event) => (byId("cards").className = event.target.value);
  byId("find").oninput = () => showGallery();
  byId("clear").onclick = () => {
    gallery.chosen = null;
    showGallery();
  };
  for (const [id, step] of [
    ["previous", -1],
    ["next", 1],
  ]) {
    byId(id).onclick = () => {
      showGallery(gallery.page + step);
      byId("gallery").scrollIntoView();
    };
  }
  offer(
    byId("order"),
    ORDERS.slice(0, imageTable.rows ? 4 : 2).map((it) => it[0]),
    (order) => {
      gallery.order = order;
      showGallery();
    },
  );
}
