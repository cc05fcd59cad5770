// A paragraph of methods for each way in which the results were made.

const isSet = (value) =>
  value != null && !(typeof value === "object" && !Object.values(value).some(isSet));
const listed = (items) => new Intl.ListFormat("en-GB").format(items);
const channelText = (channel) =>
  typeof channel === "number" ? `channel ${channel}` : `the channel "${channel}"`;
const lengthText = (length) => (Number.isNaN(Number(length)) ? length : `${length} pixels`);

function settingsText(settings) {
  const text = (value) =>
    typeof value === "object" && !Array.isArray(value) ? `(${settingsText(value)})` : String(value);
  const given = Object.entries(settings).filter(([, value]) => isSet(value));
  return given.map(([name, value]) => `${name.replaceAll("_", " ")} ${text(value)}`).join(", ");
}

function channelsUsed(choices) {
  const name = ({ channel, channel_name: own }) =>
    channel === "rgb"
      ? "the red, green and blue channels"
      : channelText(channel) + (own ? ` ("${own}")` : "");
  const names = distinct(choices.map(name));
  return names.length > 4 ? "the channel that the record names for each image" : names.join(" or ");
}

function diameterSentence(given, choices) {
  if (given) return `The nuclear diameter was set to ${lengthText(given)}.`;
  const sized = choices.filter((it) => it.diameter);
  const median = (unit) => {
    const value = quantile(
      sorted(sized.filter((it) => it.unit === unit).map((it) => it.diameter)),
      0.5,
    );
    return `${shown(value, 3)} ${unitText(unit)}`;
  };
  const medians = distinct(sized.map((it) => it.unit)).map(median);
  return `The nuclear diameter was estimated for each image${medians.length ? ` (median ${medians.join("; ")})` : ""}.`;
}

function cellSentence(settings, choices) {
  const how = ({ distance, channel, stain }) =>
    distance
      ? `to a distance of ${lengthText(distance)}`
      : `on ${channelText(channel)}${stain ? `, taken as a ${stain} stain` : ""}`;
  return `A cell body was grown from each nucleus ${distinct(choices.filter((it) => it.cells).map((it) => how(it.cells))).join(", or ")}.`;
}

const withSettings = (sentence) => (settings) =>
  `${sentence}${isSet(settings) ? ` (${settingsText(settings)})` : ""}.`;
// By the names of the record's settings. Any other is listed as it is.
const SENTENCES = {
  cells: cellSentence,
  spots: ({ channels, ...others }) =>
    withSettings(
      `Spots were detected in ${listed(channels.map(channelText))} and counted for each object`,
    )(others),
  track: withSettings("Nuclei were linked from frame to frame"),
  correction: ({ estimate, ...others }) =>
    withSettings("The illumination was corrected before any other step")(others),
  reading: withSettings("The files were read with options"),
};

function methodsOf({ version, device, settings, loaded }, own) {
  const { command, before, steps = before, channel, diameter, model, ...others } = settings;
  // Level 0 is the full resolution, which goes without saying.
  if (others.reading?.level === 0) others.reading = { ...others.reading, level: null };
  const choices = own.map((it) => it.choices).filter((it) => it);
  const sentences = [
    `${counted(own.length, "image")} ${own.length === 1 ? "was" : "were"} analysed with voxmill ${version}.`,
  ];
  if (command === "segment") {
    sentences.push(
      `Nuclei were segmented in ${channelsUsed(choices) || "one channel"} by a convolutional network (model ${model}).`,
      diameterSentence(diameter, choices),
      "Each object's size, position and intensity in every channel were measured. Objects that touch the image's edge were kept and marked.",
    );
  } else if (channel != null) {
    sentences.push(`The input was ${channelText(channel)}.`);
  }
  for (const [name, sentence] of Object.entries(SENTENCES)) {
    if (isSet(others[name])) sentences.push(sentence(others[name], choices));
    delete others[name];
  }
  if (isSet(others)) sentences.push(`Further settings were ${settingsText(others)}.`);
  if (loaded.length) sentences.push(`The analysis used ${listed(loaded)}.`);
  sentences.push(`It ran on ${device}.`);
  if (steps)
    sentences.push(
      command === "segment" ? "These steps came before the segmentation:" : "These were the steps:",
    );
  return [element("p", {}, sentences.join(" ")), ...(steps ? [element("pre", {}, steps)] : [])];
}

function showMethods() {
  facts.runs.forEach((run, at) => {
    const own = finished.filter((it) => it.run === at);
    if (own.length) byId("methods").append(...methodsOf(run, own));
  });
}
