//! The front matter of a test, as the suite's INTERPRETING.md describes it.

pub struct Metadata<'a>(&'a str);

impl<'a> Metadata<'a> {
    pub fn of(test: &'a str) -> Metadata<'a> {
        let front = test.split_once("/*---").and_then(|(_, rest)| rest.split_once("---*/"));
        Metadata(front.map_or("", |(front, _)| front))
    }

    /// The words under a top-level key, however its list or map is written.
    pub fn words(&self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let mut lines = self.0.split(['\n', '\r']);
        let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        let indented = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '-']));
        let words = first.into_iter().chain(indented).flat_map(|line| line.split([' ', ',', '[', ']']));
        words.filter(|word| !matches!(*word, "" | "-"))
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.words("flags").any(|word| word == flag)
    }

    /// The phase in which the test is to throw, and the error's name.
    pub fn negative(&self) -> Option<(&'a str, &'a str)> {
        let field = |name| self.words("negative").skip_while(|&word| word != name).nth(1);
        field("phase:").zip(field("type:"))
    }
}

#[test]
fn reads_lists_and_maps() {
    let test = "/*---\ninfo: |\n  flags: [raw]\nflags: [async, module]\nincludes:\n  - a.js\n  - b.js\n\
                negative:\n  type: SyntaxError\n  phase: parse\n---*/";
    let metadata = Metadata::of(test);
    assert!(metadata.has_flag("module") && !metadata.has_flag("raw"));
    assert_eq!(metadata.words("includes").collect::<Vec<_>>(), ["a.js", "b.js"]);
    assert_eq!(metadata.negative(), Some(("parse", "SyntaxError")));
}
