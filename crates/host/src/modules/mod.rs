//! Finding and loading a program's modules.

pub mod commonjs;
pub mod es_modules;
mod export_names;
mod packages;
mod resolve;
