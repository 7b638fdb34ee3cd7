//! What the fuzzer needs of the optimizer: exits that are forced, and a report of what has been compiled and taken.
//!
//! Under deopt stress, each checkpoint counts down and exits at zero. No guess has failed there, so the code stays in
//! use, and its other checkpoints get their turns.

use super::deopt::Cause;
use super::ir::{Exit, Graph, Op};
use propfan_vm::{Cx, Event};
use std::collections::BTreeSet;
use std::fmt::Debug;

/// Exits are spaced out as they add up, so that a long program still ends.
pub fn restart_countdown(cx: &mut Cx) {
    cx.forced_exits += 1;
    let scattered = cx.forced_exits.wrapping_mul(0x9E37_79B9) >> 8;
    cx.exit_countdown = (scattered % (24 + cx.forced_exits * 2)) as i32;
}

fn variant(value: impl Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

/// The names of a finished graph's operations and conditions.
pub fn operations(graph: &Graph) -> BTreeSet<String> {
    let placed = graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)).map(|&id| graph[id].op);
    let has_no_code = |op: &Op| matches!(op, Op::Constant(_) | Op::Parameter(_) | Op::Pin | Op::Virtual);
    let ops: rustc_hash::FxHashSet<Op> =
        placed.chain(graph.nodes.iter().map(|node| node.op).filter(has_no_code)).collect();
    let tested = ops.iter().filter_map(|op| if let Op::Check(it, _) | Op::Test(it, _) = *op { Some(it) } else { None });
    let branched =
        graph.blocks.iter().filter_map(|block| if let Exit::Branch(it, _) = block.exit { Some(it) } else { None });
    let conditions = tested.chain(branched).map(|condition| format!("Condition::{}", variant(condition)));
    ops.iter().map(|op| format!("Op::{}", variant(op))).chain(conditions).collect()
}

pub fn report_exit(cx: &mut Cx, what: &str, cause: Cause) {
    let name = match cause {
        Cause::Guess(Op::Check(condition, _), ..) => &format!("Check({})", variant(condition)),
        Cause::Guess(op, ..) => &variant(op),
        Cause::Unreached => "Unreached",
        Cause::Call => "Call",
    };
    cx.emit(&Event::Covered { what, name });
}
