//! Guessing what a misspelt name was meant to be.

/// "did you mean ...?" with the closest of the known names, if one is close.
pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let closeness = |name: &str| {
        let is_start = word.len() > 2 && name.starts_with(&word);
        let likeness = strsim::normalized_damerau_levenshtein(&word, &name.to_lowercase());
        if is_start { 0.6 + 0.4 * likeness } else { likeness }
    };
    let scored = known.into_iter().map(|name| (closeness(name), name));
    let (score, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))?;
    (score >= 0.5).then(|| format!("did you mean {name}?"))
}
