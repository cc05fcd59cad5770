//! Recognising the channel that shows the nuclei by its name.

/// How names start once only their letters and digits are left, the surest first. `H3342` and
/// `H3258` are the short names that Zeiss gives the Hoechst dyes.
const STAINS: [&str; 3] = [
    "dapi hoechst hoescht hoechs hoecst h33342 h33258 h34580 h3342 h3258 nuclei nucleus",
    "draq5 sirdna h2b nucblue nucred nucspot nuclight reddot1 vybrantdyecycle",
    // These enter only fixed or dead cells.
    "sytox topro1 topro3 toto3 yoyo1 draq7 reddot2 propidium",
];

/// Words that mean the nuclei only by themselves, unlike in `nuclear pore` or `DNA damage`.
const ALONE: [&str; 7] = ["nuc", "nuclear", "dna", "histone", "chromatin", "topro", "pi"];
/// Words that do not change what those mean.
const FILLERS: [&str; 10] = ["c", "ch", "channel", "t", "w", "nm", "stain", "marker", "dye", "spy"];

/// The channel that most surely shows the nuclei. Of equals it is the one with the plainest name,
/// so `DAPI` goes before `DAPI/FITC/TRITC`, and then the first.
pub(super) fn nuclear_channel(names: &[String]) -> Option<usize> {
    let ranked = names.iter().enumerate().filter_map(|(index, name)| {
        let words = words_of(name);
        Some((rank_of(&words)?, words.len(), index))
    });
    ranked.min().map(|best| best.2)
}

fn rank_of(words: &[String]) -> Option<usize> {
    // Starting at a word keeps H2B out of `Ch2 Blue`. DAPI is part of no other word.
    let has = |stain: &str| match stain {
        "dapi" => words.iter().any(|word| word.contains(stain)),
        _ => (0..words.len()).any(|first| {
            let letters = words[first..].iter().flat_map(|word| word.bytes());
            letters.take(stain.len()).eq(stain.bytes())
        }),
    };
    let is_telling =
        |word: &&str| !FILLERS.contains(word) && !word.starts_with(|it: char| it.is_ascii_digit());
    let telling: String = words.iter().map(String::as_str).filter(is_telling).collect();
    let rank = STAINS.iter().position(|stains| stains.split(' ').any(has));
    rank.or(ALONE.contains(&&*telling).then_some(STAINS.len()))
}

/// In lower case. A word ends at a sign, between letters and digits, and before a capital in `camelCase`.
fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for letter in name.chars() {
        let goes_on = last.is_alphanumeric()
            && last.is_numeric() == letter.is_numeric()
            && !(last.is_lowercase() && letter.is_uppercase());
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if goes_on => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        last = letter;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(names: &str) -> Option<usize> {
        nuclear_channel(&Vec::from_iter(names.split('|').map(String::from)))
    }

    #[test]
    fn stains_are_known_as_microscopes_spell_them() {
        let names = "DAPI|dapi405|DAPI-T1|w1CSUDAPI|405 nm (DAPI)|Hoechst 33342|HOECHST33258|Hoescht|\
            H33342|H3258|H3342-T2|DRAQ5|Draq 5|SYTOX Green|TO-PRO-3|ToPro3|TO-PRO|H2B-mCherry|\
            H2BGFP|mCherryH2B|SiR-DNA|SiR DNA 647|SPY650-DNA|NucBlue|nuclei|Nucleus|Nuclear stain|\
            DNA|PI|Ch1-nuc";
        for name in names.split('|') {
            assert_eq!(chosen(&format!("GFP|{name}")), Some(1), "{name}");
        }
    }

    #[test]
    fn other_names_are_not_taken_for_them() {
        let names = "Ch2 Blue|CH2-BF|nucleoli|Nucleolin|nuclear pore|DNA damage|mtDNA|gH2AX|top row|\
            phospho-histone H3|PIP2|lambda pinhole|SiR-actin|Brightfield|Channel:0|488||μ";
        assert_eq!(chosen(names), None);
    }

    #[test]
    fn the_surest_of_several_is_taken() {
        assert_eq!(chosen("SYTOX Green|H2B-RFP|Hoechst"), Some(2));
        assert_eq!(chosen("PI|DRAQ5"), Some(1));
        assert_eq!(chosen("DAPI/FITC/TRITC|DAPI|DAPI"), Some(1));
    }
}
