//! Rewrites the words that Python and JavaScript put in JSON for floats, which JSON itself lacks.

use std::io::{self, BufRead, Read};

/// A reader that gives `null` for a bare `NaN`, and for a bare `Infinity` a number that is too large for a float.
pub struct Standardised<R> {
    text: R,
    is_in_string: bool,
    is_escaped: bool,
    /// The letters that have just been read outside a string, from a capital on.
    word: Vec<u8>,
    ready: io::Cursor<Vec<u8>>,
}

impl<R> Standardised<R> {
    pub fn new(text: R) -> Self {
        Self { text, is_in_string: false, is_escaped: false, word: Vec::new(), ready: io::Cursor::default() }
    }

    fn take_byte(&mut self, byte: u8) {
        if !self.is_in_string
            && (byte == b'N' || byte == b'I' || !self.word.is_empty() && byte.is_ascii_lowercase())
            && self.word.len() < 9
        {
            return self.word.push(byte);
        }
        self.end_word();
        // No string goes on past a line break, so a bad line does not spoil the next.
        self.is_in_string = byte != b'\n' && self.is_in_string != (byte == b'"' && !self.is_escaped);
        self.is_escaped = byte == b'\\' && !self.is_escaped;
        self.ready.get_mut().push(byte);
    }

    fn end_word(&mut self) {
        match &self.word[..] {
            [] => return,
            b"NaN" => self.ready.get_mut().extend(b"null"),
            b"Infinity" => self.ready.get_mut().extend(b"1e999"),
            other => self.ready.get_mut().extend(other),
        }
        self.word.clear();
    }
}

impl<R: Read> Read for Standardised<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() {
            self.ready.set_position(0);
            self.ready.get_mut().clear();
            let length = self.text.read(buffer)?;
            buffer[..length].iter().for_each(|&byte| self.take_byte(byte));
            if length == 0 {
                self.end_word();
                break;
            }
        }
        self.ready.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_words_are_rewritten() {
        let text =
            io::read_to_string(Standardised::new(&br#"{"NaN\"NaN\\": [NaN, -Infinity, Nope]} NaN"#[..]));
        assert_eq!(text.unwrap(), r#"{"NaN\"NaN\\": [null, -1e999, Nope]} null"#);
    }
}
