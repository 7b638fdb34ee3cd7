//! Compiles the tree of a pattern to a program for one encoding.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ast::{Node, Pattern, Quantifier, UNBOUNDED};
use crate::charset::{self, CharSet};
use crate::lookahead::{self, Next};
use crate::memo::{LoopState, Site};
use crate::program::{Assertion, Backreference, Inst, Pc, Program, Reg, Run, Set, SetId};
use crate::text::{self, Encoding, FIRST_ASTRAL, FIRST_LEAD, LAST_CODE_POINT, LAST_TRAIL};
use crate::{case::Case, class, error::Abort, flags::Flags, search::Search};

/// The most instructions, and ranges in sets, that a program may have.
const MAX_SIZE: usize = 1 << 22;

/// A character that is repeated a fixed number of times, up to this, is written out.
const MAX_UNROLLED: u32 = 8;

/// Stands for a target that is not known yet.
const PENDING: Pc = Pc::MAX;

type Result<T = ()> = std::result::Result<T, Abort>;

/// With `memoize`, the program remembers the outcome of every choice, which needs a pattern without backreferences.
pub(crate) fn compile(pattern: &Pattern, flags: Flags, encoding: Encoding, memoize: bool) -> Result<Program> {
    let join_pairs = flags.is_unicode() && encoding == Encoding::Utf16;
    let mut compiler = Compiler {
        captures_by_name: pattern.names.iter().map(|group| (&*group.name, &*group.indices)).collect(),
        encoding,
        join_pairs,
        memoize,
        insts: Vec::new(),
        set_ids: FxHashMap::default(),
        range_count: 0,
        sites: Vec::new(),
        loops: Vec::new(),
        look: None,
        register_count: 2 * pattern.capture_count,
    };
    compiler.node(&pattern.root, Context { flags, backward: false, unconditional: !pattern.has_backreferences })?;
    compiler.emit(Inst::Match);

    let Compiler { mut insts, set_ids, sites, register_count, .. } = compiler;
    let mut sets: Vec<_> = set_ids.into_iter().collect();
    sets.sort_unstable_by_key(|(_, id)| id.0);
    let sets: Vec<_> = sets.into_iter().map(|(members, _)| Set { first_units: Next::of(&members), members }).collect();
    if !pattern.has_backreferences
        && let Some(Inst::Run(run)) = insts.iter_mut().find(|inst| !matches!(inst, Inst::Save { .. }))
    {
        run.leading = run.max == UNBOUNDED;
    }
    let next = lookahead::analyze(&mut insts, &sets);
    Ok(Program {
        encoding,
        join_pairs,
        search: Search::plan(&insts, next[0], encoding),
        choice_count: insts.iter().filter(|inst| matches!(inst, Inst::Split { .. } | Inst::Run(_))).count() as u32,
        capture_count: pattern.capture_count,
        insts,
        sets,
        sites,
        next,
        register_count,
    })
}

/// What a node inherits from those around it.
#[derive(Clone, Copy)]
struct Context {
    flags: Flags,
    backward: bool,
    /// Every match passes here and nothing reads captures, so a stale capture is overwritten before it is seen.
    unconditional: bool,
}

impl Context {
    fn conditional(self) -> Context {
        Context { unconditional: false, ..self }
    }
}

struct Compiler<'a> {
    captures_by_name: FxHashMap<&'a str, &'a [u32]>,
    encoding: Encoding,
    join_pairs: bool,
    memoize: bool,
    insts: Vec<Inst>,
    set_ids: FxHashMap<CharSet, SetId>,
    range_count: usize,
    sites: Vec<Site>,
    /// The registers of the loops around this point, up to the nearest lookaround.
    loops: Vec<LoopState>,
    /// The `BeginLook` of the nearest lookaround, and whether its captures outlive it.
    look: Option<(Pc, bool)>,
    register_count: u32,
}

impl Compiler<'_> {
    fn here(&self) -> Pc {
        self.insts.len() as Pc
    }

    fn emit(&mut self, inst: Inst) -> Pc {
        self.insts.push(inst);
        self.here() - 1
    }

    /// Makes the instruction at `pc` lead to the next one to be emitted.
    fn land(&mut self, pc: Pc) {
        let here = self.here();
        match &mut self.insts[pc as usize] {
            Inst::Split { other: target, .. }
            | Inst::Jump(target)
            | Inst::JumpIfBelow { target, .. }
            | Inst::JumpIfReached { target, .. }
            | Inst::BeginLook { end: target, .. } => *target = here,
            inst => unreachable!("{inst:?} has no target"),
        }
    }

    fn new_register(&mut self) -> Reg {
        self.register_count += 1;
        Reg(self.register_count - 1)
    }

    /// Drops the characters that the input cannot hold.
    fn clip(&self, set: CharSet) -> CharSet {
        set.up_to(if self.join_pairs { LAST_CODE_POINT } else { self.encoding.last_unit() })
    }

    fn intern(&mut self, set: CharSet) -> SetId {
        let (set, new) = (self.clip(set), SetId(self.set_ids.len() as u32));
        *self.set_ids.entry(set).or_insert_with_key(|set| {
            self.range_count += set.ranges().len();
            new
        })
    }

    fn memo(&mut self) {
        if self.memoize {
            self.emit(Inst::Memo(self.sites.len() as u32));
            self.sites.push(Site::new(&self.loops, self.look));
        }
    }

    fn split(&mut self) -> Pc {
        self.memo();
        self.emit(Inst::Split { other: PENDING, exclusive: false })
    }

    fn clear(&mut self, captures: &Range<u32>) {
        if !captures.is_empty() {
            self.emit(Inst::Clear { first: captures.start, end: captures.end });
        }
    }

    fn node(&mut self, node: &Node, cx: Context) -> Result {
        if self.insts.len() + self.range_count > MAX_SIZE {
            return Err(Abort::TooLarge);
        }
        match node {
            Node::Sequence(terms) if cx.backward => terms.iter().rev().try_for_each(|term| self.node(term, cx)),
            Node::Sequence(terms) => terms.iter().try_for_each(|term| self.node(term, cx)),
            Node::Alternatives(alternatives) if !is_one_character(node) => {
                self.alternatives(alternatives, |this, alternative| this.node(alternative, cx.conditional()))
            }
            Node::Capture { index, body } => {
                let (first, last) = (2 * index + u32::from(cx.backward), 2 * index + u32::from(!cx.backward));
                self.emit(Inst::Save { reg: Reg(first), undo: !cx.unconditional });
                self.node(body, cx)?;
                self.emit(Inst::Save { reg: Reg(last), undo: !cx.unconditional });
                Ok(())
            }
            Node::Modified { add, remove, body } => {
                self.node(body, Context { flags: (cx.flags | *add).without(*remove), ..cx })
            }
            Node::Look { behind, negated, captures, body } => self.look(*behind, *negated, captures, body, cx),
            Node::Repeat { quantifier, captures, body } => self.repeat(*quantifier, captures, body, cx),
            leaf => self.leaf(leaf, cx),
        }
    }

    /// It is not inlined, to keep the frames of the recursion small.
    #[inline(never)]
    fn leaf(&mut self, node: &Node, cx: Context) -> Result {
        let multiline = cx.flags.contains(Flags::MULTILINE);
        let assertion = match *node {
            Node::Start if multiline => Assertion::LineStart(self.intern(CharSet::new(charset::LINE_TERMINATORS))),
            Node::End if multiline => Assertion::LineEnd(self.intern(CharSet::new(charset::LINE_TERMINATORS))),
            Node::Start => Assertion::Start,
            Node::End => Assertion::End,
            Node::WordBoundary { negated } => {
                Assertion::Boundary { word: self.intern(class::word_characters(cx.flags)), negated }
            }
            _ => return self.consuming_leaf(node, cx),
        };
        self.emit(Inst::Assert(assertion));
        Ok(())
    }

    fn consuming_leaf(&mut self, node: &Node, cx: Context) -> Result {
        match node {
            Node::Backreference(capture) => self.backreferences(&[*capture], cx),
            Node::NamedBackreference(name) => self.backreferences(self.captures_by_name[name.as_str()], cx),
            Node::Class(class) if class.may_contain_strings() => self.strings(class::evaluate(class, cx.flags), cx)?,
            _ => self.character(characters(node, cx.flags), cx),
        }
        Ok(())
    }

    /// All but one of the captures are unset, and so match the empty string.
    fn backreferences(&mut self, captures: &[u32], cx: Context) {
        let (case, backward, join_pairs) = (Case::of(cx.flags), cx.backward, self.join_pairs);
        for &capture in captures {
            self.emit(Inst::Backreference(Backreference { capture, case, backward, join_pairs }));
        }
    }

    /// Whether matching the set depends on reading surrogate pairs as one character.
    fn needs_pairs(&self, set: &CharSet) -> bool {
        self.join_pairs && (set.overlaps(FIRST_LEAD, LAST_TRAIL) || set.overlaps(FIRST_ASTRAL, LAST_CODE_POINT))
    }

    fn character(&mut self, set: CharSet, cx: Context) {
        let set = self.clip(set);
        let join_pairs = self.needs_pairs(&set);
        let inst = match set.as_masked() {
            _ if set.ranges().is_empty() => Inst::Fail,
            Some((astral @ FIRST_ASTRAL.., 0)) if !cx.backward => {
                return self.insts.extend(text::split_pair(astral).map(|value| Inst::Unit { value, ignored: 0 }));
            }
            _ if cx.backward || join_pairs => Inst::Step { set: self.intern(set), backward: cx.backward, join_pairs },
            Some((value, ignored)) => Inst::Unit { value: value as u16, ignored: ignored as u16 },
            None => Inst::Set(self.intern(set)),
        };
        self.emit(inst);
    }

    /// Tries the longest members of a class first.
    fn strings(&mut self, members: class::Members, cx: Context) -> Result {
        let sets =
            |string: &Vec<u32>| string.iter().map(|&code| self.clip(characters(&Node::Char(code), cx.flags))).collect();
        let mut options: Vec<Vec<CharSet>> = members.strings.iter().map(sets).collect();
        options.retain(|option| option.iter().all(|set| !set.ranges().is_empty()));
        options.push(vec![members.characters]);
        options.sort_by_key(|option| std::cmp::Reverse(option.len()));
        self.alternatives(&options, |this, option| {
            for at in 0..option.len() {
                this.character(option[if cx.backward { option.len() - 1 - at } else { at }].clone(), cx);
            }
            Ok(())
        })
    }

    fn alternatives<T>(&mut self, options: &[T], mut emit: impl FnMut(&mut Self, &T) -> Result) -> Result {
        let (last, others) = options.split_last().expect("there is an alternative");
        let mut exits = Vec::with_capacity(others.len());
        for option in others {
            let split = self.split();
            emit(self, option)?;
            exits.push(self.emit(Inst::Jump(PENDING)));
            self.land(split);
        }
        emit(self, last)?;
        exits.into_iter().for_each(|exit| self.land(exit));
        Ok(())
    }

    fn look(&mut self, behind: bool, negated: bool, captures: &Range<u32>, body: &Node, cx: Context) -> Result {
        // `EndLook` drops what would undo the captures made inside, so this undoes them instead.
        self.clear(captures);
        let mark = self.new_register();
        let begin = self.emit(Inst::BeginLook { mark, behind, negated, end: PENDING });
        let outer = (std::mem::take(&mut self.loops), self.look.replace((begin, !negated && !captures.is_empty())));
        self.node(body, Context { backward: behind, ..cx.conditional() })?;
        (self.loops, self.look) = outer;
        self.land(begin);
        self.emit(Inst::EndLook { mark, negated });
        Ok(())
    }

    fn repeat(&mut self, mut quantifier: Quantifier, captures: &Range<u32>, body: &Node, cx: Context) -> Result {
        match (quantifier.min, quantifier.max) {
            (_, 0) => return Ok(()),
            (1, 1) => return self.node(body, cx),
            _ => {}
        }
        if !cx.backward && is_one_character(body) {
            match self.run(quantifier, characters(body, cx.flags), cx) {
                Some(rest) => quantifier = rest,
                None => return Ok(()),
            }
        }
        self.general_loop(quantifier, captures, body, cx.conditional())
    }

    /// Emits as much of a repeated character as a `Run` can match, and returns the rest.
    #[inline(never)]
    fn run(&mut self, quantifier: Quantifier, set: CharSet, cx: Context) -> Option<Quantifier> {
        let Quantifier { min, max, greedy } = quantifier;
        let run = |set, min, max| Inst::Run(Run { set, min, max, possessive: min == max, leading: false });
        if min == max && min <= MAX_UNROLLED {
            (0..min).for_each(|_| self.character(set.clone(), cx));
            return None;
        }
        if self.needs_pairs(&set) {
            // A set that has every pair and every half can be run over by units, if it stops between characters.
            let by_units = set.covers(FIRST_LEAD, LAST_TRAIL) && set.covers(FIRST_ASTRAL, LAST_CODE_POINT);
            if !(by_units && greedy && min <= 1 && max == UNBOUNDED) || self.memoize {
                return Some(quantifier);
            }
            let set = self.intern(set);
            self.insts.extend([run(set, min, max), Inst::Assert(Assertion::OutsidePair)]);
            return None;
        }
        // A memoized loop must stop at a position that it has seen, which a run does not.
        if min == max || greedy && !(self.memoize && max == UNBOUNDED) {
            let set = self.intern(set);
            self.memo();
            self.emit(run(set, min, max));
            return None;
        }
        match min {
            0 => {}
            1 => self.character(set, cx),
            _ => {
                let set = self.intern(set);
                self.emit(run(set, min, min));
            }
        }
        Some(Quantifier { min: 0, max: if max == UNBOUNDED { max } else { max - min }, greedy })
    }

    /// <https://tc39.es/ecma262/#sec-runtime-semantics-repeatmatcher-abstract-operation>
    fn general_loop(&mut self, quantifier: Quantifier, captures: &Range<u32>, body: &Node, cx: Context) -> Result {
        let Quantifier { min, max, greedy } = quantifier;
        let (may_be_empty, repeats, outer_loops) = (body.may_be_empty(), max > 1, self.loops.len());
        // Past `min`, an unbounded loop has no use for the count.
        let limit = if max == UNBOUNDED { min } else { max };
        let counter = (limit > 1 || min == 1 && may_be_empty).then(|| self.new_register());
        let (mut entries, mut exits) = (Vec::new(), Vec::new());
        if let Some(counter) = counter {
            self.emit(Inst::ResetCount(counter));
            self.loops.push(LoopState::Counter(counter, limit));
        } else if min == 1 {
            entries.push(self.emit(Inst::Jump(PENDING)));
        }

        let head = self.here();
        if let Some(counter) = counter {
            if min > 0 {
                entries.push(self.emit(Inst::JumpIfBelow { counter, bound: min, target: PENDING }));
            }
            if max != UNBOUNDED {
                exits.push(self.emit(Inst::JumpIfReached { counter, bound: max, target: PENDING }));
            }
        }
        if greedy {
            exits.push(self.split());
        } else {
            entries.push(self.split());
            exits.push(self.emit(Inst::Jump(PENDING)));
        }

        entries.into_iter().for_each(|entry| self.land(entry));
        let start = may_be_empty.then(|| self.new_register());
        if let Some(reg) = start {
            self.emit(Inst::Save { reg, undo: true });
            self.loops.push(LoopState::Start(reg));
        }
        if repeats {
            self.clear(captures);
        }
        self.node(body, cx)?;
        if let Some(start) = start {
            if let Some(counter) = counter {
                self.emit(Inst::JumpIfBelow { counter, bound: min, target: self.here() + 2 });
            }
            self.emit(Inst::CheckProgress(start));
        }
        self.insts.extend(counter.map(|counter| Inst::Count { counter, limit }));
        if repeats {
            self.emit(Inst::Loop(head));
        }
        exits.into_iter().for_each(|exit| self.land(exit));
        self.loops.truncate(outer_loops);
        Ok(())
    }
}

fn is_one_character(node: &Node) -> bool {
    match node {
        Node::Char(_) | Node::Dot => true,
        Node::Class(class) => !class.may_contain_strings(),
        Node::Alternatives(alternatives) => alternatives.iter().all(is_one_character),
        _ => false,
    }
}

/// What a node for which `is_one_character` holds can match.
fn characters(node: &Node, flags: Flags) -> CharSet {
    match node {
        &Node::Char(code) => Case::of(flags).close(CharSet::range(code, code)),
        Node::Dot if flags.contains(Flags::DOT_ALL) => CharSet::range(0, LAST_CODE_POINT),
        Node::Dot => CharSet::new(charset::LINE_TERMINATORS).complement(),
        Node::Class(class) => class::evaluate(class, flags).characters,
        Node::Alternatives(alternatives) => {
            let mut ranges = Vec::new();
            alternatives.iter().for_each(|alternative| ranges.extend(characters(alternative, flags).ranges()));
            CharSet::new(ranges)
        }
        _ => unreachable!("the node is not one character"),
    }
}
