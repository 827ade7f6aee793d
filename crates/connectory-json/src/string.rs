//! The inside of a JSON string.

/// How many bytes come before the first quote, backslash or control character. Most of a reply
/// is short strings, for which testing eight bytes in a word is faster than setting up a search.
#[inline]
pub(crate) fn plain_length(bytes: &[u8]) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let found = below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1) | below(word, b' ');
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    let plain = tail.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' '));
    words.len() * 8 + plain.count()
}

/// The length of the longest start of a string's `inside` that splits no character or escape.
pub fn whole_characters(inside: &str, limit: usize) -> usize {
    let inside = &inside.as_bytes()[..inside.floor_char_boundary(limit)];
    let mut end = 0;
    while end < inside.len() {
        let length = match inside[end..] {
            // The first half of a surrogate pair.
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..]
                if inside.len() < end + 12 =>
            {
                break;
            }
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1,
        };
        if end + length > inside.len() {
            break;
        }
        end += length;
    }
    end
}
