//! Hashes and random bytes.

use propfan::{Call, Context, ErrorClass, IntoJs, Result, Value};
use sha2::Digest;

use super::stateful;
use crate::Native;

trait Hash: Send {
    fn absorb(&mut self, bytes: &[u8]);
    fn so_far(&self) -> Vec<u8>;
    fn copy(&self) -> Box<dyn Hash>;
}

impl<D: Digest + Clone + Send + 'static> Hash for D {
    fn absorb(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn so_far(&self) -> Vec<u8> {
        self.clone().finalize().to_vec()
    }

    fn copy(&self) -> Box<dyn Hash> {
        Box::new(self.clone())
    }
}

fn start<D: Digest + Hash + 'static>() -> Box<dyn Hash> {
    Box::new(D::new())
}

/// A name, the bytes in a block, and a new state.
type Algorithm = (&'static str, u32, fn() -> Box<dyn Hash>);

const ALGORITHMS: &[Algorithm] = &[
    ("md5", 64, start::<md5::Md5>),
    ("sha1", 64, start::<sha1::Sha1>),
    ("sha224", 64, start::<sha2::Sha224>),
    ("sha256", 64, start::<sha2::Sha256>),
    ("sha384", 128, start::<sha2::Sha384>),
    ("sha512", 128, start::<sha2::Sha512>),
    ("sha512-224", 128, start::<sha2::Sha512_224>),
    ("sha512-256", 128, start::<sha2::Sha512_256>),
    ("sha3-224", 144, start::<sha3::Sha3_224>),
    ("sha3-256", 136, start::<sha3::Sha3_256>),
    ("sha3-384", 104, start::<sha3::Sha3_384>),
    ("sha3-512", 72, start::<sha3::Sha3_512>),
];

/// Absorbs a string or bytes. Given nothing, it returns the digest; given `true`, a copy of itself.
fn step(js: &mut Context, call: &Call, hash: &mut Box<dyn Hash>) -> Result<Value> {
    match call.get(0) {
        nothing if nothing.is_undefined() => return js.owned_bytes(hash.so_far()),
        flag if flag.as_boolean().is_some() => return Ok(stateful(js, hash.copy(), step)),
        text if text.is_string() => hash.absorb(text.to_string(js)?.as_bytes()),
        bytes => bytes.with_bytes(js, |bytes| hash.absorb(bytes))?,
    }
    Ok(Value::UNDEFINED)
}

pub const NATIVES: &[Native] = &[
    ("blockSizes", |js, _| {
        let object = js.object();
        ALGORITHMS.iter().try_for_each(|&(name, size, _)| object.set(js, name, size))?;
        Ok(object)
    }),
    ("hasher", |js, call| {
        let name: String = call.argument(js, 0)?;
        ALGORITHMS.iter().find(|(known, ..)| *known == name).map(|(.., start)| stateful(js, start(), step)).into_js(js)
    }),
    ("fillRandomly", |js, call| {
        call.get(0).with_bytes(js, getrandom::fill)?.map_err(|error| js.error(ErrorClass::Error, error)).into_js(js)
    }),
];
