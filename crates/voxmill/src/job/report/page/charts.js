// Histograms, and a column's value image by image.

const MARGIN = { left: 46, right: 16, top: 8, bottom: 22 };

// Round values from low to high, about so many.
function ticks(low, high, count, least = 0) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(least, power * [1, 2, 5, 10].find((it) => it * power >= rough));
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, at) => (first + at) * step);
}

// Axes, with the functions that place a value on each. A least step of 1 keeps ticks whole.
function chart([width, height], label, across, up) {
  const scale =
    ([low, high], from, to) =>
    (value) =>
      from + ((value - low) / (high - low)) * (to - from);
  const x = scale(across.range, MARGIN.left, width - MARGIN.right);
  const y = scale(up.range, height - MARGIN.bottom, MARGIN.top);
  const svg = drawn("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
  for (const value of ticks(...up.range, Math.max(height / 45, 4), up.step)) {
    svg.append(
      drawn("line", {
        class: "rule",
        x1: MARGIN.left,
        x2: width - MARGIN.right,
        y1: y(value),
        y2: y(value),
      }),
      drawn("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, shown(value, 7)),
    );
  }
  for (const value of ticks(...across.range, Math.max(width / 65, 5), across.step)) {
    svg.append(
      drawn("text", { x: x(value), y: height - 6, "text-anchor": "middle" }, shown(value, 7)),
    );
  }
  return { svg, x, y };
}

function widened(low, high) {
  const margin = (high - low || Math.abs(low) || 1) * 0.04;
  return [low - margin, high + margin];
}

// The chart and its caption. A few far values would squeeze the rest, so those are only counted.
function histogram(values, name, noun, size) {
  const all = sorted(values);
  if (!all.length) return ["", "There are no values."];
  const [first, median, third] = [0.25, 0.5, 0.75].map((it) => quantile(all, it));
  const [bottom, top] = [0.01, 0.99].map((it) => quantile(all, it));
  const reach = all.length > 100 && top > bottom ? (top - bottom) / 2 : Infinity;
  const kept = all.filter((it) => it >= bottom - reach && it <= top + reach);
  const isWhole = kept.every(Number.isInteger);
  const wanted = Math.min(36, Math.max(8, Math.ceil(2 * Math.sqrt(kept.length))));
  // Each bin of whole numbers holds equally many of them.
  const [low, high] = isWhole ? [kept[0] - 0.5, kept.at(-1) + 0.5] : widened(kept[0], kept.at(-1));
  const width = isWhole ? Math.ceil((high - low) / wanted) : (high - low) / wanted;
  const counts = new Array(isWhole ? Math.ceil((high - low) / width) : wanted).fill(0);
  for (const value of kept)
    counts[Math.min(counts.length - 1, Math.floor((value - low) / width))] += 1;

  // One or two bars would otherwise fill the chart.
  const margin = counts.length < 3 ? 2 * width : 0;
  const across = {
    range: [low - margin, low + width * counts.length + margin],
    step: isWhole ? 1 : 0,
  };
  const { svg, x, y } = chart(size, `Histogram of ${name}`, across, {
    range: [0, Math.max(...counts)],
    step: 1,
  });
  counts.forEach((count, at) => {
    const [from, to] = [low + at * width, low + (at + 1) * width];
    const box = {
      x: x(from),
      y: y(count),
      width: Math.max(x(to) - x(from) - 1, 1),
      height: y(0) - y(count),
    };
    const title = drawn("title", {}, `${shown(from)} to ${shown(to)}: ${counted(count, noun)}`);
    svg.append(drawn("rect", { class: "bin", ...box }, title));
  });
  const far = all.length - kept.length;
  const caption = `Median ${shown(median)}, quartiles ${shown(first)} and ${shown(third)}, of ${counted(all.length, noun)}.`;
  return [svg, far ? `${caption} ${shown(far)} off the scale.` : caption];
}

// All dots of a kind are one path, which stays quick however many there are.
function dotPlot(name, pointed, clicked) {
  const points = images
    .map((image, at) => ({ image, at: at + 1, value: image.cell(name) }))
    .filter((it) => it.value != null);
  if (!points.length) return "";
  const all = sorted(points.map((it) => it.value));
  const across = { range: [0.5, images.length + 0.5], step: 1 };
  const up = { range: widened(all[0], all.at(-1)), step: all.every(Number.isInteger) ? 1 : 0 };
  const { svg, x, y } = chart([670, 280], `${name} of each image`, across, up);
  for (const isDoubtful of [false, true]) {
    const own = points.filter((it) => it.image.doubts.length > 0 === isDoubtful);
    const d = own.map((it) => `M${x(it.at).toFixed(1)} ${y(it.value).toFixed(1)}h0`).join("");
    svg.append(
      drawn("path", {
        class: isDoubtful ? "dots doubtful" : "dots",
        d,
        "stroke-width": points.length > 500 ? 3 : 7,
      }),
    );
  }
  const nearest = (event) => {
    const to = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      svg.getScreenCTM().inverse(),
    );
    const distance = (it) => (x(it.at) - to.x) ** 2 + (y(it.value) - to.y) ** 2;
    return points.reduce((best, it) => (distance(it) < distance(best) ? it : best));
  };
  svg.onmousemove = (event) => pointed(nearest(event));
  svg.onmouseleave = () => pointed(null);
  svg.onclick = (event) => clicked(nearest(event).image);
  return svg;
}
