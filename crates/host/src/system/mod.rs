//! The operating system, as the library sees it.

pub mod children;
pub mod errors;
pub mod files;
pub mod machine;
pub mod operations;
pub mod process;
pub mod signals;
pub mod terminal;
