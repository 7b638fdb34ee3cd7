//! The x86-64 back end. Its operations carry the documentation for both.

pub mod abi;
mod control;
#[cfg(any(test, feature = "disassemble"))]
pub(crate) mod disassemble;
mod encode;
mod float;
mod integer;
mod reference;
mod vector;

use crate::Masm;
pub(crate) use reference::{Reference, pad};

/// Whether this machine can run what [`Masm`] makes: that needs AVX, BMI2 and LZCNT.
pub fn is_supported() -> bool {
    #[cfg(all(target_arch = "x86_64", any(target_os = "linux", target_os = "macos")))]
    return is_x86_feature_detected!("avx") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("lzcnt");
    #[cfg(not(all(target_arch = "x86_64", any(target_os = "linux", target_os = "macos"))))]
    false
}
