//! The ways in which files' names say their channels in words.

use std::collections::HashSet;

/// Dyes, colours and contrasts, in lower case and without a number after them.
const DYES: &str = "dapi hoechst draq pi gfp egfp yfp eyfp cfp ecfp bfp rfp mrfp fitc tritc cy \
    alexa alexafluor af atto txred texasred mcherry cherry tdtomato dsred mscarlet mneongreen \
    phalloidin actin tubulin red green blue farred cyan magenta yellow bf brightfield dic phase \
    trans tl nuclei nucleus nuc dna cyto cytoplasm membrane";
/// In nanometres.
const LASER_LINES: &str = "405 445 458 470 488 514 532 543 555 561 568 594 633 635 637 638 640 647";
/// That of the identifier which ImageXpress puts after a wavelength's number.
const GUID_LEN: usize = 36;

/// A file's name in which a counter stands for its channel, and the channel's own name.
pub(super) type Renamed = (String, Option<String>);

pub(super) fn as_counters(names: &[String]) -> Vec<Renamed> {
    let each = |rename: fn(&str) -> Option<Renamed>| names.iter().map(|it| rename(it)).collect();
    let (separators, underscore) = (['_', '-', ' ', '.'], ['_']);
    Option::or_else(each(wavelength), || micro_manager(names))
        .or_else(|| dye_field(names, &separators))
        .or_else(|| dye_field(names, &underscore))
        .unwrap_or_else(|| names.iter().map(|name| (name.clone(), None)).collect())
}

/// Whether some of the names have a dye that others lack.
pub(super) fn differ_in_dyes(names: &[String]) -> bool {
    let dyes = |name: &String| {
        let words = name.split(|it: char| !it.is_alphanumeric()).filter(|word| is_dye(word));
        Vec::from_iter(words.map(|word| word.to_lowercase().replace(char::is_numeric, "")))
    };
    names.iter().any(|name| dyes(name) != dyes(&names[0]))
}

fn is_dye(word: &str) -> bool {
    let word = word.to_lowercase();
    let letters = word.trim_matches(|it: char| it.is_ascii_digit());
    DYES.split(' ').any(|dye| dye == letters) || letters == "nm"
}

/// MetaMorph's `_w2`, which the illumination's name or an identifier may follow.
fn wavelength(name: &str) -> Option<Renamed> {
    let is_digit = |it: char| it.is_ascii_digit();
    let (at, _) = name.rmatch_indices("_w").find(|it| name[it.0 + 2..].starts_with(is_digit))?;
    let (field, after) = name[at + 2..].split_once('_').unwrap_or((&name[at + 2..], ""));
    let is_guid = |text: &str| text.chars().all(|it| it.is_ascii_hexdigit() || it == '-');
    let field = match field.split_at_checked(field.len().saturating_sub(GUID_LEN).max(1)) {
        Some((before, guid)) if guid.len() == GUID_LEN && is_guid(guid) => before,
        _ => field,
    };
    // An illumination's name may itself start with a wavelength.
    let digits = field.find(|it| !is_digit(it)).unwrap_or(field.len());
    let (number, label) = field.split_at(if digits > 3 { 1 } else { digits });
    let label = label.trim_start();
    // Then what follows is more counters, as in `_w1t05`.
    let mut rest = label.chars();
    if rest.next().is_some_and(|it| "stzSTZ-".contains(it)) && rest.any(is_digit) && !is_dye(label)
    {
        return None;
    }
    let label = Some(label.to_owned()).filter(|label| !label.is_empty());
    Some((format!("{}_w{number}_{after}", &name[..at]), label))
}

/// `img_000000012_Cy5_003` has the frame, the channel and the slice.
fn micro_manager(names: &[String]) -> Option<Vec<Renamed>> {
    let is_number = |text: &str| text.chars().all(|it| it.is_ascii_digit());
    let parts = names.iter().map(|name| {
        let (frame, rest) = name.strip_prefix("img_")?.split_once('_')?;
        let (channel, slice) = rest.rsplit_once('_')?;
        let fits = frame.len() == 9 && is_number(frame) && is_number(slice);
        fits.then(|| (format!("t{frame}"), channel, format!("z{slice}")))
    });
    Some(numbered(parts.collect::<Option<_>>()?))
}

/// Names with equally many fields, of which one varies and has dyes.
fn dye_field(names: &[String], separators: &[char]) -> Option<Vec<Renamed>> {
    let fields = Vec::from_iter(names.iter().map(|it| Vec::from_iter(it.split(separators))));
    let count = Some(fields[0].len()).filter(|&count| fields.iter().all(|it| it.len() == count))?;
    let at = (0..count).find(|&at| {
        let values = HashSet::<_>::from_iter(fields.iter().map(|name| name[at]));
        // In `dapi1` and `dapi2` only a number varies.
        let letters =
            |value: &&str| value.to_lowercase().replace(|it: char| it.is_ascii_digit(), "");
        let words = HashSet::<_>::from_iter(values.iter().map(letters));
        let is_line = |value: &&str| LASER_LINES.split(' ').any(|line| value.contains(line));
        let has_counter = |value: &&str| value.ends_with(|it: char| it.is_ascii_digit());
        let is_numbered = words.len() < values.len() && values.iter().all(has_counter);
        let is_cyanine = |value: &&str| letters(value) == "cy";
        let are_dyes = match is_numbered {
            true => values.iter().all(is_cyanine),
            false => words.len() > 1 && values.iter().any(|value| is_dye(value)),
        };
        let are_lasers =
            words.iter().all(|it| it.is_empty() || is_dye(it)) && values.iter().all(is_line);
        values.len() > 1 && (are_dyes || are_lasers)
    })?;
    let parts = fields.iter().map(|it| (it[..at].join("_"), it[at], it[at + 1..].join("_")));
    Some(numbered(parts.collect()))
}

/// From the text before each file's channel, that channel and the text after it.
fn numbered(parts: Vec<(String, &str, String)>) -> Vec<Renamed> {
    let mut channels = Vec::new();
    let renamed = parts.into_iter().map(|(before, channel, after)| {
        let number = channels.iter().position(|&known| known == channel).unwrap_or_else(|| {
            channels.push(channel);
            channels.len() - 1
        });
        (format!("{before}_ch{number}_{after}"), Some(channel.to_owned()))
    });
    renamed.collect()
}
