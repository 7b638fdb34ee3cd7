//! Random text from a grammar, as a tree that can be shrunk.
//!
//! A grammar is a list of rules. Each is a line `NAME:` and then an indented line for each alternative, the simplest
//! first. `nested NAME:` marks a rule that leads back to itself, which takes its first alternative when deep enough.
//! `def NAME:` marks a definition, which `@definitions` writes if the rest of the text has the word `NAME`.
//!
//! | In an alternative | Means |
//! |---|---|
//! | `3* ` at the start | It is three times as likely. |
//! | `?flag ` next | It needs the flag. |
//! | `@rule`, `@rule+flag-other` | An expansion of the rule, with flags set and cleared inside it. |
//! | `\n`, `\0` | A line break, and nothing. |

use std::collections::HashSet;

use fastrand::Rng;

/// How many nested rules may lie inside each other, at most.
const DEPTH: i32 = 5;
/// Stands for the definitions until the rest has been written.
const DEFINITIONS: &str = "\0";

enum Part {
    Text(String),
    Rule { index: usize, set: u32, cleared: u32 },
}

struct Alternative {
    weight: u32,
    needs: u32,
    parts: Vec<Part>,
}

struct Rule {
    name: &'static str,
    is_nested: bool,
    is_definition: bool,
    alternatives: Vec<Alternative>,
}

/// Its first rule is where a text starts.
pub struct Grammar(Vec<Rule>);

#[derive(Clone, PartialEq)]
struct Node {
    rule: usize,
    alternative: usize,
    children: Vec<Node>,
}

/// The expansion of the first rule, and then of each definition.
#[derive(Clone)]
pub struct Tree(Vec<Node>);

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter: char| !letter.is_ascii_lowercase() && letter != '_').unwrap_or(text.len()))
}

struct Reader {
    rules: Vec<&'static str>,
    flags: Vec<&'static str>,
}

impl Reader {
    fn flag(&mut self, name: &'static str) -> u32 {
        if !self.flags.contains(&name) {
            self.flags.push(name);
        }
        1 << self.flags.iter().take_while(|&&flag| flag != name).count()
    }

    fn alternative(&mut self, line: &'static str) -> Alternative {
        let weighted = line.split_once("* ").and_then(|(weight, rest)| Some((weight.parse().ok()?, rest)));
        let (weight, line) = weighted.unwrap_or((1, line));
        let guarded = line.strip_prefix('?').and_then(|rest| rest.split_once(' '));
        let (needs, line) = guarded.map_or((0, line), |(flag, rest)| (self.flag(flag), rest));
        let text = |text: &str| Part::Text(text.replace("\\n", "\n").replace("\\0", ""));
        let mut pieces = line.split('@');
        let mut parts = Vec::from_iter(pieces.next().map(text));
        for piece in pieces {
            let ((name, mut rest), mut set, mut cleared) = (split_name(piece), 0, 0);
            while let Some((flag, after)) = rest.strip_prefix(['+', '-']).map(split_name).filter(|it| !it.0.is_empty())
            {
                *(if rest.starts_with('+') { &mut set } else { &mut cleared }) |= self.flag(flag);
                rest = after;
            }
            parts.push(match self.rules.iter().position(|&rule| rule == name) {
                Some(index) => Part::Rule { index, set, cleared },
                None if name == "definitions" => Part::Text(DEFINITIONS.into()),
                None => panic!("the grammar has no rule {name}"),
            });
            parts.push(text(rest));
        }
        Alternative { weight, needs, parts }
    }
}

impl Grammar {
    pub fn new(text: &'static str) -> Grammar {
        let lines = || text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let title = |line: &'static str| line.strip_suffix(':').filter(|_| !line.starts_with(' '));
        let names = lines().filter_map(title).map(|title| title.trim_start_matches("nested "));
        let (mut reader, mut rules) = (Reader { rules: names.collect(), flags: Vec::new() }, Vec::<Rule>::new());
        for line in lines() {
            if let Some(title) = title(line) {
                let (kind, name) = title.split_once(' ').unwrap_or(("", title));
                let (is_nested, is_definition) = (kind == "nested", kind == "def");
                rules.push(Rule { name, is_nested, is_definition, alternatives: Vec::new() });
            } else {
                let rule = rules.last_mut().expect("a grammar starts with a rule");
                rule.alternatives.push(reader.alternative(line.trim_start()));
            }
        }
        Grammar(rules)
    }

    pub fn generate(&self, random: &mut Rng) -> Tree {
        // Each text favours a few alternatives and lacks many, so that those it has meet each other.
        let mut weigh = |alternative: &Alternative| alternative.weight * [0, 0, 1, 1, 1, 5][random.usize(..6)];
        let weights: Vec<Vec<_>> =
            self.0.iter().map(|rule| rule.alternatives.iter().map(&mut weigh).collect()).collect();
        let roots = (0..self.0.len()).filter(|&index| index == 0 || self.0[index].is_definition);
        Tree(roots.map(|rule| self.expand(rule, DEPTH, 0, &weights, random)).collect())
    }

    fn expand(&self, index: usize, depth: i32, flags: u32, weights: &[Vec<u32>], random: &mut Rng) -> Node {
        let rule = &self.0[index];
        let is_allowed = |&(choice, _): &(usize, &u32)| rule.alternatives[choice].needs & !flags == 0;
        let choices = weights[index].iter().enumerate().filter(is_allowed);
        let mut ticket = random.u32(..choices.clone().map(|(_, weight)| weight).sum::<u32>().max(1));
        let mut drawn =
            choices.skip_while(|&(_, &weight)| ticket.checked_sub(weight).map(|rest| ticket = rest).is_some());
        let alternative = drawn.next().filter(|_| depth > 0 || !rule.is_nested).map_or(0, |(choice, _)| choice);
        let children = rule.alternatives[alternative].parts.iter().filter_map(|part| {
            let &Part::Rule { index, set, cleared } = part else { return None };
            let depth = depth - if rule.is_nested { random.i32(1..=3) } else { 0 };
            Some(self.expand(index, depth, (flags | set) & !cleared, weights, random))
        });
        Node { rule: index, alternative, children: children.collect() }
    }

    fn simplest(&self, rule: usize) -> Node {
        let children = self.0[rule].alternatives[0].parts.iter().filter_map(|part| match *part {
            Part::Rule { index, .. } => Some(self.simplest(index)),
            Part::Text(_) => None,
        });
        Node { rule, alternative: 0, children: children.collect() }
    }

    fn write(&self, node: &Node) -> String {
        let mut children = node.children.iter();
        let write_part = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Rule { .. } => children.next().map(|child| self.write(child)).unwrap_or_default(),
        };
        self.0[node.rule].alternatives[node.alternative].parts.iter().map(write_part).collect()
    }

    pub fn text(&self, Tree(roots): &Tree) -> String {
        let mut texts = vec![String::new(); roots.len()];
        let (mut wanted, mut pending) = (HashSet::from([0]), vec![0]);
        while let Some(next) = pending.pop() {
            texts[next] = self.write(&roots[next]) + if next == 0 { "" } else { "\n" };
            let words: HashSet<_> = texts[next].split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
            let named = (1..roots.len()).filter(|&index| words.contains(self.0[roots[index].rule].name));
            pending.extend(named.filter(|&index| wanted.insert(index)));
        }
        texts[0].replace(DEFINITIONS, &texts[1..].concat())
    }

    /// A shorter text that still `fails`, found by making each node the simplest of its rule, or one of its descendants.
    pub fn shrink(&self, mut tree: Tree, fails: &mut dyn FnMut(&str) -> bool) -> String {
        let mut best = self.text(&tree);
        loop {
            let (length, mut pending) = (best.len(), Vec::from_iter((0..tree.0.len()).map(|root| vec![root])));
            while let Some(path) = pending.pop() {
                let node = tree.at(&path).clone();
                let mut candidates = vec![self.simplest(node.rule)];
                node.find_nearest(node.rule, &mut candidates);
                let is_better = |candidate: &Node| {
                    *tree.at(&path) = candidate.clone();
                    let text = self.text(&tree);
                    (text.len() < best.len() && fails(&text)).then(|| best = text).is_some()
                };
                *tree.at(&path) = candidates.into_iter().filter(|it| *it != node).find(is_better).unwrap_or(node);
                pending.extend((0..tree.at(&path).children.len()).map(|child| [&path[..], &[child]].concat()));
            }
            if best.len() == length {
                return best;
            }
        }
    }
}

impl Node {
    fn find_nearest(&self, rule: usize, found: &mut Vec<Node>) {
        for child in &self.children {
            if child.rule == rule { found.push(child.clone()) } else { child.find_nearest(rule, found) }
        }
    }
}

impl Tree {
    fn at(&mut self, path: &[usize]) -> &mut Node {
        path[1..].iter().fold(&mut self.0[path[0]], |node, &child| &mut node.children[child])
    }
}

#[test]
fn shrinking_keeps_only_what_fails() {
    let grammar =
        Grammar::new("start:\n  @definitions@sum\nnested sum:\n  0\n  k\n  9* (@sum + @sum)\ndef k:\n  k = 1");
    let trees = (0..).map(|seed| grammar.generate(&mut Rng::with_seed(seed)));
    let tree = trees.into_iter().find(|tree| grammar.text(tree).contains("+ k")).expect("there is no end of seeds");
    assert_eq!(grammar.shrink(tree, &mut |text| text.contains('k')), "k = 1\nk");
}
