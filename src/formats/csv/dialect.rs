//! Rewrites CSV of other dialects as it is read, so that the parser sees only the standard one.
//!
//! The rewriting drops the spaces around a quoted cell, and with `Quoting::Backslash` it turns `\"` into
//! `""`. Line breaks stay where they are, so line numbers remain right.

use std::io::{self, Read};

use crate::formats::format::Quoting;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Where in a cell the next byte falls.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CellState {
    CellStart,
    Unquoted,
    Quoted,
    AfterBackslash,
    AfterQuote,
    /// After a closing quote and at least one space.
    AfterSpace,
}

/// A reader that gives the CSV of `text` in the standard dialect.
pub struct Standardised<R> {
    text: R,
    delimiter: u8,
    quoting: Quoting,
    state: CellState,
    bytes_read: usize,
    ready: Vec<u8>,
    /// How much of `ready` has been handed on.
    taken: usize,
}

impl<R: Read> Standardised<R> {
    pub fn new(text: R, delimiter: u8, quoting: Quoting) -> Self {
        Self {
            text,
            delimiter,
            quoting,
            state: CellState::CellStart,
            bytes_read: 0,
            ready: Vec::new(),
            taken: 0,
        }
    }

    fn take_byte(&mut self, byte: u8) {
        let is_quote = Some(byte) == self.quoting.mark();
        let ends_cell = byte == self.delimiter || byte == b'\r' || byte == b'\n';
        let is_space = (byte == b' ' || byte == b'\t') && !ends_cell;
        let is_byte_order_mark = BYTE_ORDER_MARK.get(self.bytes_read) == Some(&byte);
        self.bytes_read += 1;
        self.state = match self.state {
            CellState::Quoted if byte == b'\\' && self.quoting == Quoting::Backslash => {
                self.state = CellState::AfterBackslash;
                return;
            }
            CellState::Quoted if is_quote => CellState::AfterQuote,
            CellState::Quoted => CellState::Quoted,
            CellState::AfterBackslash => {
                // A quote is doubled, and `\\` is one backslash. Before anything else a backslash is itself.
                if byte != b'\\' {
                    self.ready.push(if is_quote { byte } else { b'\\' });
                }
                CellState::Quoted
            }
            _ if ends_cell => CellState::CellStart,
            CellState::CellStart if is_space => return,
            CellState::CellStart if is_byte_order_mark => CellState::CellStart,
            CellState::CellStart | CellState::AfterQuote if is_quote => CellState::Quoted,
            CellState::AfterQuote | CellState::AfterSpace if is_space => {
                self.state = CellState::AfterSpace;
                return;
            }
            CellState::AfterSpace => {
                // Text after a closing quote is a fault, which the parser must still see.
                self.ready.push(b' ');
                CellState::Unquoted
            }
            CellState::CellStart | CellState::AfterQuote | CellState::Unquoted => CellState::Unquoted,
        };
        self.ready.push(byte);
    }
}

impl<R: Read> Read for Standardised<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.taken == self.ready.len() {
            let length = self.text.read(buffer)?;
            if length == 0 {
                return Ok(0);
            }
            self.ready.clear();
            self.taken = 0;
            for &byte in &buffer[..length] {
                self.take_byte(byte);
            }
        }
        let length = (&self.ready[self.taken..]).read(buffer)?;
        self.taken += length;
        Ok(length)
    }
}
