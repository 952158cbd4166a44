//! Sizes as people write them.

/// Reads a size such as `64K`, where each suffix is a power of 1,024.
pub fn parse_size(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let shift = match &text[digits.len()..] {
        "" => 0,
        "K" => 10,
        "M" => 20,
        "G" => 30,
        _ => return None,
    };
    /* A shift would lose the high bits /* in silence */, so multiply. */
    digits.parse::<u64>().ok()?.checked_mul(1 << shift)
}
