//! Finding the engines and programs that are measured. What is missing is installed under `target/bench`.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, root, run};

const NODE: &str = "nodejs=26";
const BUN: &str = "bun@1";
const OCTANE: &str = "benchmark-octane@1.0.1";
const COMPAT_DATA: &str = "@mdn/browser-compat-data@8.1.9";

pub fn workshop() -> Result<PathBuf> {
    let folder = root().join("target/bench");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// What `variable` names; or else `place` in the workshop, which `install` fills the first time.
fn provide(variable: &str, place: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if let Some(given) = env::var_os(variable) {
        return Ok(std::path::absolute(given)?);
    }
    let workshop = workshop()?;
    if !workshop.join(place).exists() {
        install(&workshop).map_err(|error| format!("{error}; or set {variable}"))?;
    }
    Ok(workshop.join(place))
}

fn program(name: &str, place: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let variable = name.to_uppercase();
    on_path(name).filter(|_| env::var_os(&variable).is_none()).map_or_else(|| provide(&variable, place, install), Ok)
}

/// Runs the npm that came with Node.
pub fn npm(folder: &Path, arguments: &[&str]) -> Result<()> {
    let search = env::var_os("PATH").unwrap_or_default();
    let search = env::join_paths(node()?.parent().map(PathBuf::from).into_iter().chain(env::split_paths(&search)))?;
    run(Command::new("npm")
        .args(arguments)
        .args(["--no-audit", "--no-fund", "--prefix"])
        .arg(folder)
        .env("PATH", search))
}

pub fn propfan() -> Result<PathBuf> {
    if let Some(given) = env::var_os("PROPFAN") {
        return Ok(std::path::absolute(given)?);
    }
    run(Command::new(env!("CARGO")).args(["build", "--release"]).current_dir(root()))?;
    Ok(root().join("target/release/propfan"))
}

pub fn node() -> Result<PathBuf> {
    program("node", "node/bin/node", |workshop| {
        run(Command::new("micromamba")
            .args(["create", "-y", "-c", "conda-forge", NODE, "-p"])
            .arg(workshop.join("node")))
    })
}

pub fn peer(name: &str) -> Result<PathBuf> {
    match name {
        "node" => node(),
        "bun" => program(name, "node_modules/.bin/bun", |workshop| npm(workshop, &["install", BUN])),
        _ => program(name, name, |_| Err(format!("{name} is not on PATH").into())),
    }
}

pub fn octane() -> Result<PathBuf> {
    provide("OCTANE_DIR", "node_modules/benchmark-octane/lib/octane", |workshop| npm(workshop, &["install", OCTANE]))
}

pub fn workloads() -> Result<PathBuf> {
    provide("WORKLOADS_DIR", "workloads", |workshop| {
        let (original, copy) = (root().join("../shared/workloads"), workshop.join("workloads.partial"));
        fs::create_dir_all(&copy)?;
        for entry in fs::read_dir(&original).map_err(|error| format!("{}: {error}", original.display()))? {
            let entry = entry?;
            fs::write(copy.join(entry.file_name()), fs::read(entry.path())?)?;
        }
        npm(&copy, &["ci", "--ignore-scripts"])?;
        Ok(fs::rename(copy, workshop.join("workloads"))?)
    })
}

/// The variables that `benchmarks/json.js` reads, each with a real file.
pub fn json_files() -> Result<[(&'static str, PathBuf); 2]> {
    let file = |variable, place| provide(variable, place, |workshop| npm(workshop, &["install", COMPAT_DATA]));
    Ok([
        ("JSON_SMALL", file("JSON_SMALL", "node_modules/@mdn/browser-compat-data/package.json")?),
        ("JSON_LARGE", file("JSON_LARGE", "node_modules/@mdn/browser-compat-data/data.json")?),
    ])
}
