//! The names that a CommonJS module exports, found without running it, from the patterns that people and compilers
//! write. Only the text around each `exports` and `require(` is read, so a match inside a string adds a name whose value
//! is `undefined`.

use memchr::memmem;

#[derive(Default, Debug, PartialEq)]
pub struct Exports<'a> {
    pub names: Vec<&'a str>,
    /// The specifiers of modules whose names are exported too.
    pub forwarded: Vec<&'a str>,
}

fn is_word(char: char) -> bool {
    char.is_alphanumeric() || matches!(char, '_' | '$')
}

/// The text that is left to read.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn skip_space(&mut self) {
        loop {
            self.0 = self.0.trim_start();
            let end = match self.0.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.0 = self.0[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, token: &str) -> Option<()> {
        self.skip_space();
        self.0.strip_prefix(token).map(|rest| self.0 = rest)
    }

    fn word(&mut self) -> Option<&'a str> {
        self.skip_space();
        let (word, rest) = self.0.split_at(self.0.find(|char| !is_word(char)).unwrap_or(self.0.len()));
        word.starts_with(|char: char| !char.is_ascii_digit()).then(|| self.0 = rest).map(|()| word)
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote).is_some())?;
        let (text, rest) = self.0.split_once(quote)?;
        self.0 = rest;
        Some(text)
    }

    fn assignment(&mut self) -> Option<()> {
        self.eat("=").filter(|()| !self.0.starts_with('='))
    }

    fn required(mut self) -> Option<(&'a str, Cursor<'a>)> {
        self.eat("require").and_then(|()| self.eat("("))?;
        self.string().and_then(|specifier| self.eat(")").map(|()| (specifier, self)))
    }
}

impl<'a> Exports<'a> {
    pub fn of(text: &'a str) -> Exports<'a> {
        let mut found = Exports::default();
        for at in memmem::find_iter(text.as_bytes(), "exports") {
            let (before, after) = (&text[..at], Cursor(&text[at + "exports".len()..]));
            let (before, is_of_module) =
                before.strip_suffix("module.").map_or((before, false), |before| (before, true));
            if !before.ends_with(|char| is_word(char) || char == '.')
                && !after.0.starts_with(is_word)
                && !is_commented(before)
            {
                found.after_exports(before, after, is_of_module);
            }
        }
        for at in memmem::find_iter(text.as_bytes(), "require(") {
            found.after_require(&text[..at], Cursor(&text[at..]));
        }
        found
    }

    fn after_exports(&mut self, before: &str, mut after: Cursor<'a>, is_of_module: bool) -> Option<()> {
        if after.eat(".").is_some() {
            self.names.push(after.word().filter(|_| after.assignment().is_some())?);
        } else if after.eat("[").is_some() {
            self.names.push(after.string().filter(|_| after.eat("]").and_then(|()| after.assignment()).is_some())?);
        } else if after.eat(",").is_some() && before.trim_end().ends_with("Object.defineProperty(") {
            self.names.push(after.string()?);
        } else if is_of_module && after.assignment().is_some() {
            self.forwarded = after.required().map(|(specifier, _)| specifier).into_iter().collect();
            after.eat("{")?;
            self.literal(after);
        }
        Some(())
    }

    /// As in Node, the first property whose value is more than a name ends the search.
    fn literal(&mut self, mut inside: Cursor<'a>) -> Option<()> {
        loop {
            if inside.eat("...").is_none() {
                let name = inside.word().or_else(|| inside.string())?;
                if inside.eat(":").is_some() {
                    inside.word()?;
                }
                self.names.push(name);
            } else if let Some((specifier, rest)) = inside.required() {
                self.forwarded.push(specifier);
                inside = rest;
            } else {
                inside.word()?;
            }
            inside.eat(",")?;
        }
    }

    /// TypeScript's `__exportStar(require("x"))`, and Babel's `var _x = require("x"); Object.keys(_x).forEach(…)`.
    fn after_require(&mut self, before: &str, at: Cursor<'a>) -> Option<()> {
        let (specifier, mut after) = at.required()?;
        if !before.ends_with("__exportStar(") && !before.ends_with("__export(") {
            _ = (after.eat(")"), after.eat(";"));
            after.eat("Object.keys(").and_then(|()| after.word()).and_then(|_| after.eat(").forEach("))?;
        }
        self.forwarded.push(specifier);
        Some(())
    }
}

/// Whether the short line that `before` ends in starts as a comment's do.
fn is_commented(before: &str) -> bool {
    let near = &before.as_bytes()[before.len().saturating_sub(120)..];
    let start = memchr::memrchr(b'\n', near).map_or(0, |at| at + 1);
    matches!(near[start..].trim_ascii_start(), [b'/', b'/', ..] | [b'*', b' ', ..])
}

#[cfg(test)]
mod tests {
    use super::Exports;

    #[test]
    fn finds_what_people_and_compilers_write() {
        let text = "exports.a = module.exports.b = 1; exports['c d'] = 2; exports.read == 3; myexports.no = 4;
            // exports.commented = 5
            Object.defineProperty(exports, \"e\", { value: 6 });
            0 && (module.exports = { f, /* g */ g: h, ...require('./i'), j: 7, k });
            __exportStar(require(\"./l\"), exports); var _m = require('./m');
            Object.keys(_m).forEach(copy); require('./unused');";
        let expected = Exports { names: vec!["a", "b", "c d", "e", "f", "g"], forwarded: vec!["./i", "./l", "./m"] };
        assert_eq!(Exports::of(text), expected);
    }
}
