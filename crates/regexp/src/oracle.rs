//! Checks all three matchers, in both encodings, against `regress` on seeded random patterns.

use std::cell::Cell;

use crate::budget::Budget;
use crate::regex::Start;
use crate::text::{self, Unit};
use crate::{CodeSpace, Flags, Regex, Scratch, Text, UNSET, compiler, interpreter, parser};

const PATTERNS: usize = 4000;
const DEPTH: u32 = 2;
const INPUTS: usize = 10;

struct Random {
    seed: u64,
    /// `regress` can loop for ever on a repeated group inside another, so there the matchers only check each other.
    has_nested_loops: bool,
}

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    /// One of the words of `options`, where `_` stands for none.
    fn pick(&mut self, options: &'static str) -> &'static str {
        let options: Vec<_> = options.split(' ').collect();
        options[self.below(options.len())].trim_matches('_')
    }

    fn pattern(&mut self, depth: u32) -> String {
        let alternatives =
            (0..[1, 1, 2, 3][self.below(4)]).map(|_| (0..self.below(4)).map(|_| self.term(depth)).collect());
        alternatives.collect::<Vec<String>>().join("|")
    }

    fn term(&mut self, depth: u32) -> String {
        let atom = match self.below(if depth == 0 { 7 } else { 11 }) {
            0 => return self.pick(r"^ $ \b \B").to_owned(),
            1..=3 => self.pick("a a b c ab abcab A é ÿ ω 😀 \\n").to_owned(),
            // Only outside groups, since `regress` misreads a reference inside its own group.
            4 if depth == DEPTH => r"\1".to_owned(),
            4..=6 => self.pick(r". \w \W \s \S \d [ab] [^a] [a-c1] [^b\n] [aω] [\s\S] [α-ω😀]").to_owned(),
            7 => return format!("{}{})", self.pick("(?= (?! (?<= (?<!"), self.pattern(depth - 1)),
            _ => format!("{}{})", self.pick("( ( (?:"), self.pattern(depth - 1)),
        };
        let quantifier = self.pick("_ _ _ _ _ _ * * + + ? *? +? ?? {2} {0,2} {1,3}? {2,}");
        self.has_nested_loops |=
            !quantifier.is_empty() && [")*", ")+", ")?", "){"].iter().any(|end| atom.contains(end));
        atom + quantifier
    }

    fn input(&mut self) -> Vec<u16> {
        let alphabet = ["a a b ab c", "a b c A 1 - \n é ÿ abcab", "a b A \n ÿ ω Ω 😀"][self.below(3)];
        let mut input: String = (0..self.below(7)).map(|_| self.pick(alphabet)).collect();
        // Long enough for vectors, with what matters at any distance from either end.
        if self.below(3) == 0 {
            input = "-".repeat(self.below(20)) + &input + &"-".repeat(self.below(20));
        }
        input.encode_utf16().collect()
    }
}

fn memoized<U: Unit>(source: &[u16], flags: Flags, input: &[U], start: Start) -> Option<Option<Vec<u32>>> {
    let pattern =
        parser::parse(source, flags, crate::MAX_NESTING).ok().filter(|pattern| !pattern.has_backreferences)?;
    let program = compiler::compile(&pattern, flags, U::ENCODING, true).unwrap();
    let mut budget = Budget { interrupted: &|| false, memory_limit: 1 << 28, fallback_length: None, spent: 0 };
    let mut registers = Vec::new();
    let found = interpreter::search(&program, input, start, &mut registers, &mut Vec::new(), &mut budget).unwrap();
    Some(found.then(|| registers[..2 * pattern.capture_count as usize].to_vec()))
}

fn ask(oracle: &regress::Regex, flags: Flags, input: &[u16], start: Start) -> Option<Vec<u32>> {
    let found = if flags.is_unicode() {
        oracle.find_from_utf16(input, start.position).next()
    } else {
        oracle.find_from_ucs2(input, start.position).next()
    };
    let found = found.filter(|found| !start.sticky || found.start() == start.position)?;
    Some(
        found
            .groups()
            .flat_map(|group| group.map_or([UNSET; 2], |ends| [ends.start as u32, ends.end as u32]))
            .collect(),
    )
}

#[test]
fn every_matcher_agrees_with_regress() {
    let (mut random, mut scratches) = (Random { seed: 1, has_nested_loops: false }, [Scratch::new(), Scratch::new()]);
    scratches[1].set_code_space(CodeSpace::new());
    scratches[1].compile_eagerly();
    let mut compared = 0;
    for _ in 0..PATTERNS {
        random.has_nested_loops = false;
        let (pattern, letters) = (random.pattern(DEPTH), random.pick("_ _ i m s u iu msu"));
        let (source, flags) = (pattern.encode_utf16().collect::<Vec<_>>(), Flags::parse(letters.as_bytes()).unwrap());
        let oracle = if flags.is_unicode() {
            regress::Regex::with_flags(&pattern, letters)
        } else {
            regress::Regex::from_unicode(source.iter().map(|&unit| u32::from(unit)), letters)
        };
        let regex = Regex::new(Text::Utf16(&source), flags);
        assert_eq!(regex.is_ok(), oracle.is_ok(), "/{pattern}/{flags}");
        let (Ok(regex), Ok(oracle)) = (regex, oracle) else { continue };
        'inputs: for _ in 0..INPUTS {
            let utf16 = random.input();
            let latin1: Option<Vec<u8>> = utf16.iter().map(|&unit| u8::try_from(unit).ok()).collect();
            let position = random.below(2) * random.below(utf16.len() + 1);
            let position = position - usize::from(text::is_inside_pair(&utf16, position));
            let start = Start { position, sticky: random.below(4) == 0 };

            let mut results = Vec::from_iter(memoized(&source, flags, &utf16, start));
            results.extend(latin1.as_ref().and_then(|latin1| memoized(&source, flags, latin1, start)));
            for text in latin1.as_deref().map(Text::Latin1).into_iter().chain([Text::Utf16(&utf16)]) {
                for scratch in &mut scratches {
                    // A backreference can make even these inputs take ages.
                    let polls = Cell::new(0);
                    let too_long = || polls.replace(polls.get() + 1) > 20;
                    let Ok(found) = regex.exec(scratch, text, position, start.sticky, &too_long) else {
                        continue 'inputs;
                    };
                    assert!(!(found && regex.rules_out(text, position, start.sticky)), "/{pattern}/{flags}");
                    results.push(found.then(|| scratch.last_match().to_vec()));
                }
            }
            let input = String::from_utf16_lossy(&utf16);
            // What takes our interpreter long enough to poll could take `regress` exponential time.
            let is_quick = regex.exec(&mut scratches[0], Text::Utf16(&utf16), position, false, &|| true).is_ok();
            let can_ask = is_quick && !random.has_nested_loops;
            let expected = if can_ask { ask(&oracle, flags, &utf16, start) } else { results[0].clone() };
            assert_eq!(results, vec![expected; results.len()], "/{pattern}/{flags} on {input:?} from {position}");
            compared += usize::from(can_ask);
        }
    }
    assert!(compared > PATTERNS * INPUTS / 2);
}
