//! Links the command so that it starts quickly, however it is installed.

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

fn main() {
    println!("cargo::rerun-if-changed=startup.ld");
    if !variable("TARGET").ends_with("-linux-gnu") {
        return;
    }
    // Relocating the tables of a position-independent command takes longer than all the rest of a short run.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // With the unwinder linked in, there is one library less to load.
    println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    // Not every linker reads scripts.
    let has_usual_linker = variable("RUSTC_LINKER").is_empty() && !variable("CARGO_ENCODED_RUSTFLAGS").contains("-ld");
    if has_usual_linker && variable("PROFILE") == "release" {
        println!("cargo::rustc-link-arg-bins=-T{}/startup.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
