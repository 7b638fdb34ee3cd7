//! Runs `tests/tools`, in which programs that others wrote judge the output of propfan's tools. They are installed under
//! `target/tools`.

use std::fs;
use std::process::Command;

use crate::bench::setup;
use crate::{Result, root};

pub fn run() -> Result<()> {
    let (original, copy) = (root().join("tests/tools"), root().join("target/tools"));
    let is_installed = copy.join("node_modules/.package-lock.json").exists()
        && fs::read(copy.join("package.json")).ok() == Some(fs::read(original.join("package.json"))?);
    fs::create_dir_all(&copy)?;
    for entry in fs::read_dir(original)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), copy.join(entry.file_name()))?;
        }
    }
    if !is_installed {
        setup::npm(&copy, &["install", "--ignore-scripts"])?;
    }
    let mut tests = Command::new(setup::node()?);
    crate::run(
        tests
            .args(["--test", "*.test.js"])
            .current_dir(copy)
            .env("PROPFAN", setup::propfan()?)
            .env("REPOSITORY", root()),
    )
}
