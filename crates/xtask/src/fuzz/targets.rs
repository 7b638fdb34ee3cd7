//! What can be fuzzed, and how an input for each is made.

use fastrand::Rng;

use super::worker::{BASELINE, DEOPT_STRESS, GC_STRESS, NODE, OPTIMIZER, PARSERS, REFERENCE, WARM_BASELINE};

pub struct Target {
    pub name: &'static str,
    pub grammar: &'static str,
    /// Whether inputs are damaged after they have been generated.
    pub mutates: bool,
    /// The body of a function of `input`, if the input is not itself the program.
    harness: Option<&'static str>,
    /// Each must give the output that the first gives.
    pub modes: &'static [&'static str],
}

pub const TARGETS: [Target; 5] = [
    Target {
        name: "programs",
        grammar: include_str!("grammars/programs.txt"),
        mutates: false,
        harness: None,
        modes: &[REFERENCE, BASELINE, WARM_BASELINE, OPTIMIZER, DEOPT_STRESS, GC_STRESS, NODE],
    },
    Target {
        name: "syntax",
        grammar: include_str!("grammars/syntax.txt"),
        mutates: true,
        harness: None,
        modes: &[PARSERS],
    },
    Target {
        name: "regexp",
        grammar: include_str!("grammars/regexp.txt"),
        mutates: true,
        harness: Some(
            r#"let [source, flags, subject = ""] = input.split("\n"), regexp = new RegExp(source, flags);
            // Node, against the standard, tries an assertion between the halves of a character.
            if (/[uv]/.test(flags) && /\\B|\(\?<?!/.test(source)) subject = subject.replaceAll("😀", "");
            const match = regexp.exec(subject);
            console.log(regexp.source, JSON.stringify([match, match?.index, match?.groups, match?.indices]));
            console.log(subject.replace(new RegExp(source, flags + "g"), "<$&>"));"#,
        ),
        modes: &[REFERENCE, BASELINE, NODE],
    },
    Target {
        name: "json",
        grammar: include_str!("grammars/json.txt"),
        mutates: true,
        harness: Some(
            "console.log(JSON.stringify(JSON.parse(input), null, 1));
            JSON.parse(input, (key, value, { source }) => (console.log(key, value, source), value));",
        ),
        modes: &[REFERENCE, NODE],
    },
    // Engines differ in which malformed dates they take, so Node is no judge of these.
    Target {
        name: "date",
        grammar: include_str!("grammars/date.txt"),
        mutates: true,
        harness: Some(
            r#"const time = Date.parse(input);
            if (time === time && Date.parse(new Date(time).toISOString()) !== time) console.log("wrong");"#,
        ),
        modes: &[REFERENCE],
    },
];

impl Target {
    pub fn program(&self, input: &str) -> String {
        let Some(harness) = self.harness else { return input.into() };
        format!("const input = {};\n{harness}\n", serde_json::json!(input))
    }
}

/// Makes up to three small edits, with pieces of the text itself and of `other`.
pub fn mutate(text: &str, other: &str, random: &mut Rng) -> String {
    const AWKWARD: &str = "\\\"'`/(){}[]<>,;:.*+-=?#$^|09eu \t\r\n\0\u{7f}\u{a0}\u{2028}\u{feff}é😀";
    let mut letters: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(..4) {
        let start = random.usize(..=letters.len());
        let end = (start + random.usize(..4)).min(letters.len());
        let replacement: Vec<char> = match random.usize(..5) {
            0 => Vec::new(),
            1 => letters[start..end].repeat(random.usize(2..20)),
            2 => other.chars().skip(random.usize(..=other.len())).take(random.usize(..12)).collect(),
            _ => AWKWARD.chars().cycle().skip(random.usize(..1000)).take(1).collect(),
        };
        letters.splice(start..end, replacement);
    }
    letters.into_iter().collect()
}

/// A shorter text that still `fails`, found by cutting ever smaller pieces.
pub fn shorten(text: &str, fails: &mut dyn FnMut(&str) -> bool) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    for length in [64, 16, 8, 4, 3, 2, 1, 2, 1] {
        for start in (0..letters.len()).rev() {
            let Some(rest) = letters.get(start + length..) else { continue };
            if fails(&letters[..start].iter().chain(rest).collect::<String>()) {
                letters.drain(start..start + length);
            }
        }
    }
    letters.into_iter().collect()
}
