//! Machine code as text.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

/// One instruction a line, after its offset in hexadecimal. Jump tables are shown as if they were code.
pub fn disassemble(code: &[u8]) -> String {
    let line = |(offset, word): (usize, &[u8])| match InstDecoder::default().decode(&mut U8Reader::new(word)) {
        Ok(instruction) => format!("{offset:6x}  {instruction}\n"),
        Err(_) => format!("{offset:6x}  (data)\n"),
    };
    (0..).step_by(4).zip(code.chunks(4)).map(line).collect()
}
