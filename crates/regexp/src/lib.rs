//! ECMAScript regular expressions over Latin-1 and UTF-16 text. Knows nothing of JavaScript values.
//!
//! A pattern is parsed to a tree, which is compiled, once for each encoding that it meets, to a
//! program for a backtracking machine. The program is interpreted until it is hot, and then becomes
//! machine code. A match without backreferences that does too much work for its input starts again
//! with a program that remembers its failures, and so cannot blow up.
//!
//! ```
//! use propfan_regexp::{Flags, Regex, Scratch, Text};
//!
//! let regex = Regex::new(Text::Latin1(br"(\d+)px"), Flags::parse(b"i").unwrap()).unwrap();
//! let mut scratch = Scratch::new();
//! let found = regex.exec(&mut scratch, Text::Latin1(b"1em 12PX"), 0, false, &|| false);
//! assert_eq!((found, scratch.last_match()), (Ok(true), &[4, 8, 4, 6][..]));
//! ```

mod ast;
mod budget;
mod case;
mod charset;
mod class;
mod compiler;
mod error;
mod flags;
mod interpreter;
mod lookahead;
mod memo;
mod native;
#[cfg(test)]
mod oracle;
mod parser;
mod program;
mod property;
mod regex;
mod search;
mod text;

pub use ast::NamedGroup;
pub use error::{Abort, Error};
pub use flags::Flags;
pub use parser::MAX_NESTING;
pub use propfan_asm::CodeSpace;
pub use regex::{Regex, Scratch, UNSET, validate};
pub use text::Text;
