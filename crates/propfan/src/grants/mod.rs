//! What a runtime lacks until its host grants it.

mod console;
mod files;
pub(crate) mod timers;

pub use files::FileAccess;
