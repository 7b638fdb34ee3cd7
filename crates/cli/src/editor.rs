//! The REPL's line editor: history, entries of several lines, and completion.

use std::path::PathBuf;

use propfan_host::output;
use propfan_host::repl::Session;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Editor};

const HISTORY_SIZE: usize = 1000;
const WELCOME: &str = concat!("propfan ", env!("CARGO_PKG_VERSION"), ". Type .help for help.\n");
const HELP: &str = "\
.exit       Leave, as does Ctrl-D
.help       Show this
.load FILE  Run a file's text here
Tab completes a name. Ctrl-C drops the entry or stops running code. _ is the last value, _error the last error.
";

struct Helper(Session);

impl rustyline::Helper for Helper {}

impl Highlighter for Helper {}

impl Hinter for Helper {
    type Hint = String;
}

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &rustyline::Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let before_word =
            line[..end].trim_end_matches(|char: char| char.is_alphanumeric() || matches!(char, '_' | '$'));
        Ok((before_word.len(), self.0.completions(&line[..end])))
    }
}

impl Validator for Helper {
    fn validate(&self, entry: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        Ok(if self.0.is_unfinished(entry.input()) {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

/// An empty `PROPFAN_HISTORY` keeps none.
fn history_file() -> Option<PathBuf> {
    match std::env::var_os("PROPFAN_HISTORY") {
        Some(path) => (!path.is_empty()).then(|| path.into()),
        None => Some(std::env::home_dir()?.join(".propfan_history")),
    }
}

fn obey(session: &Session, entry: String) {
    match entry.trim().split_once(' ').unwrap_or((entry.trim(), "")) {
        ("", _) => {}
        (".help", _) => output::write_out(HELP.as_bytes()),
        (".load", path) => match propfan_host::read_source(path.trim().as_ref()) {
            Ok(text) => session.evaluate(text),
            Err(error) => output::write_err(format!("cannot read {path}: {error}\n").as_bytes()),
        },
        _ => session.evaluate(entry),
    }
    output::flush();
}

fn converse(session: &Session) -> rustyline::Result<()> {
    let config =
        Config::builder().max_history_size(HISTORY_SIZE)?.completion_type(CompletionType::List).auto_add_history(true);
    let (mut editor, history) = (Editor::<Helper, FileHistory>::with_config(config.build())?, history_file());
    editor.set_helper(Some(Helper(session.clone())));
    // A session works without its history, as on the first day or in a read-only home.
    _ = history.as_ref().map(|file| editor.load_history(file));
    output::write_out(WELCOME.as_bytes());
    loop {
        match editor.readline("> ") {
            Ok(entry) if entry.trim() == ".exit" => return Ok(()),
            Ok(entry) => {
                _ = history.as_ref().map(|file| editor.append_history(file));
                obey(session, entry);
            }
            Err(ReadlineError::Interrupted) => {
                session.interrupt();
                output::write_out(b"(To leave, press Ctrl-D or type .exit)\n");
            }
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}

pub fn run(session: Session) {
    if let Err(error) = converse(&session) {
        output::write_err(format!("propfan: cannot read the terminal: {error}\n").as_bytes());
    }
    session.exit();
}
