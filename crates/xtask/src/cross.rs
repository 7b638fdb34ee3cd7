//! Builds for AArch64 Linux, and tests that build under QEMU.

use crate::{Result, root, run};
use lexopt::Arg::Long;
use std::process::Command;

const TARGET: &str = "aarch64-unknown-linux-gnu";
const EMULATOR: &str = "qemu-aarch64 -L /usr/aarch64-linux-gnu";

fn cargo(words: &str) -> Command {
    let mut command = Command::new("cargo");
    command.args(words.split(' ')).current_dir(root());
    command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", EMULATOR);
    command
}

pub fn check(mut parser: lexopt::Parser) -> Result<()> {
    let (tests, programs) = match parser.next()? {
        None => (5000, 5000),
        Some(Long("short")) => (200, 50),
        Some(other) => return Err(other.unexpected().into()),
    };
    let emulated = |name| format!("{EMULATOR} target/{TARGET}/release/{name}");
    run(&mut cargo(&format!("test --target {TARGET} -p propfan-asm -p propfan-regexp -p propfan-heap")))?;
    run(&mut cargo(&format!("build --release --target {TARGET} -p propfan-cli -p xtask")))?;
    let command = format!("{EMULATOR} ../../target/{TARGET}/release/propfan");
    run(cargo("test --test programs -- --skip limits").env("OTHER_BUILD", command))?;
    run(
        cargo(&format!("xtask test262 --eager-tier-up --timeout 300 --sample {tests} --worker")).arg(emulated("xtask"))
    )?;
    run(cargo(&format!("xtask fuzz programs --no-node --count {programs} --worker")).arg(emulated("xtask")))
}
