//! Elsewhere there is no memory for code, and the engine interprets.

use std::io;

pub enum CodeMapping {}

impl CodeMapping {
    pub fn new(_len: usize, _is_profiled: bool) -> io::Result<CodeMapping> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn address(&self) -> usize {
        match *self {}
    }

    pub fn len(&self) -> usize {
        match *self {}
    }

    pub fn write(&mut self, _offset: usize, _bytes: &[u8]) {
        match *self {}
    }
}
