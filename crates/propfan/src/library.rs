//! The standard library, with the optional parts that this build has.

use propfan_vm::{Extension, Library};

/// `Intl` comes after `Temporal`, some of whose methods it replaces.
static EXTENSIONS: &[Extension] = &[
    #[cfg(feature = "temporal")]
    propfan_temporal::EXTENSION,
    #[cfg(feature = "intl")]
    propfan_intl::EXTENSION,
];

pub static LIBRARY: Library = Library { extensions: EXTENSIONS, ..propfan_builtins::LIBRARY };

#[cfg(feature = "wasm")]
pub static WITH_WASM: Library = Library { extensions: EXTENSIONS, ..propfan_wasm::LIBRARY };
