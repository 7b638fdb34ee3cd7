//! Lists the recommended emoji, one a line, for the properties of strings that ICU4X lacks.
//!
//! Linking `emojis` itself would add thousands of pointers for the loader to relocate at every start.

use std::{env, fs, path::PathBuf};

fn main() {
    let mut lines = String::new();
    for emoji in emojis::iter() {
        let variants: Vec<_> = emoji.skin_tones().map_or_else(|| vec![emoji], Iterator::collect);
        for variant in variants {
            lines.push_str(variant.as_str());
            lines.push('\n');
        }
    }
    let directory = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(directory.join("emoji.txt"), lines).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=build.rs");
}
