//! What programs written for Node rely on that takes several files or processes to show.

mod modules;
mod processes;
mod repl;
