//! Links the command so that it starts quickly, however it is installed.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        // Relocating the tables of a position-independent command takes longer than all the rest of a short run.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, there is one library less to load.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}
