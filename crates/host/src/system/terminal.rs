//! Terminals: their size, their raw mode, and the width of text on them.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};

use nix::sys::termios::{self, OutputFlags, SetArg, Termios};
use propfan::{Call, Context, IntoJs, Result, Value};
use unicode_width::UnicodeWidthStr;

use super::errors::checked;
use super::files::Descriptor;
use crate::Native;

/// The mode that a terminal had before the program changed it.
static ORIGINAL: Mutex<Option<(Descriptor, Termios)>> = Mutex::new(None);

/// Notes the mode for [`restore`], and returns it.
pub fn remember(terminal: Descriptor) -> nix::Result<Termios> {
    let (mode, mut original) =
        (termios::tcgetattr(&*terminal.file())?, ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner));
    Ok(original.get_or_insert((terminal, mode)).1.clone())
}

pub fn restore() {
    if let Some((terminal, mode)) = ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner).take() {
        _ = termios::tcsetattr(&*terminal.file(), SetArg::TCSANOW, &mode);
    }
}

fn set_raw(js: &mut Context, call: &Call) -> Result<Value> {
    let (terminal, is_raw): (Descriptor, bool) = (call.argument(js, 0)?, call.argument(js, 1)?);
    let outcome = remember(terminal).and_then(|mut mode| {
        if is_raw {
            termios::cfmakeraw(&mut mode);
            mode.output_flags |= OutputFlags::OPOST;
        }
        termios::tcsetattr(&*terminal.file(), SetArg::TCSADRAIN, &mode)
    });
    checked(js, "setRawMode", outcome).into_js(js)
}

/// `[columns, rows]`
fn size(js: &mut Context, call: &Call) -> Result<Value> {
    let (terminal, mut size) =
        (call.argument::<Descriptor>(js, 0)?, libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 });
    // SAFETY: this request fills a `winsize`, or leaves it as it is.
    unsafe { libc::ioctl(terminal.0, libc::TIOCGWINSZ, &raw mut size) };
    vec![size.ws_col, size.ws_row].into_js(js)
}

pub const IS_TERMINAL: Native =
    ("isTerminal", |js, call| Ok(call.argument::<Descriptor>(js, 0)?.file().is_terminal().into()));

pub const NATIVES: &[Native] = &[
    IS_TERMINAL,
    ("setRaw", set_raw),
    ("size", size),
    ("widthOf", |js, call| call.get(0).to_string(js)?.width().into_js(js)),
];
