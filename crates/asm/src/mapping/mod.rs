//! Memory for machine code, which no thread can write at an address where it can also run it.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "unsupported.rs")]
mod system;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod view;

pub(crate) use system::CodeMapping;
