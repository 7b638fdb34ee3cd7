//! Deflate, in its raw, zlib and gzip forms, a piece at a time.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use propfan::{Call, Context, IntoJs, Result, Value};

use super::stateful;
use crate::Native;
use crate::system::errors::coded_error;

/// What one call gives at most, so that the script can stop a small input that makes a huge output.
const PIECE: usize = 64 << 10;
const FINISH: u8 = 4;

enum Codec {
    Deflate(Compress),
    Inflate(Decompress),
}

impl Codec {
    /// The bytes taken, and whether the stream has ended; or a code and a message.
    fn step(
        &mut self,
        input: &[u8],
        output: &mut [u8],
        flush: u8,
    ) -> std::result::Result<([u64; 2], bool), (&str, String)> {
        let totals = |codec: &Codec| match codec {
            Codec::Deflate(state) => [state.total_in(), state.total_out()],
            Codec::Inflate(state) => [state.total_in(), state.total_out()],
        };
        let before = totals(self);
        let flush = match flush {
            0 => FlushCompress::None,
            3 => FlushCompress::Full,
            FINISH => FlushCompress::Finish,
            _ => FlushCompress::Sync,
        };
        let status =
            match self {
                Codec::Deflate(state) => {
                    state.compress(input, output, flush).map_err(|error| ("Z_STREAM_ERROR", error.to_string()))?
                }
                Codec::Inflate(state) => state.decompress(input, output, FlushDecompress::None).map_err(|error| {
                    match error.needs_dictionary() {
                        Some(_) => ("Z_NEED_DICT", "Missing dictionary".into()),
                        None => ("Z_DATA_ERROR", error.message().unwrap_or("invalid data").into()),
                    }
                })?,
            };
        let after = totals(self);
        Ok(([after[0] - before[0], after[1] - before[1]], status == Status::StreamEnd))
    }
}

/// `(input, flush)` gives `[output, bytes taken, has ended, may have more]`.
fn step(js: &mut Context, call: &Call, codec: &mut Codec) -> Result<Value> {
    let (flush, mut output) = (call.argument(js, 1)?, vec![0; PIECE]);
    let outcome = call.get(0).with_bytes(js, |input| codec.step(input, &mut output, flush))?;
    let ([taken, made], has_ended) = outcome.map_err(|(code, message)| coded_error(js, code, message))?;
    vec![js.bytes(&output[..made as usize])?, (taken as f64).into(), has_ended.into(), (made as usize == PIECE).into()]
        .into_js(js)
}

/// `(format, windowBits, level)`; without a level, it inflates.
fn codec(js: &mut Context, call: &Call) -> Result<Value> {
    let (format, bits): (String, _) = (call.argument(js, 0)?, call.argument::<u8>(js, 1)?.clamp(9, 15));
    let level = call.argument::<Option<u32>>(js, 2)?.map(|level| Compression::new(level.min(9)));
    let codec = match (level, format == "gzip") {
        (Some(level), true) => Codec::Deflate(Compress::new_gzip(level, bits)),
        (Some(level), false) => Codec::Deflate(Compress::new_with_window_bits(level, format == "zlib", bits)),
        (None, true) => Codec::Inflate(Decompress::new_gzip(bits)),
        (None, false) => Codec::Inflate(Decompress::new_with_window_bits(format == "zlib", bits)),
    };
    Ok(stateful(js, codec, step))
}

pub const NATIVES: &[Native] = &[
    ("codec", codec),
    ("crc32", |js, call| {
        let mut crc = crc32fast::Hasher::new_with_initial(call.argument(js, 1)?);
        call.get(0).with_bytes(js, |bytes| crc.update(bytes))?;
        crc.finalize().into_js(js)
    }),
];
