//! Checks the invariants that the instruction set promises to every tier.

use crate::{Bytecode, Instruction, Label, Liveness, Opcode, Place, Reg};

impl Bytecode {
    /// Says what is wrong, if anything. Debug builds check every function that they generate.
    pub fn verify(&self) -> Result<(), String> {
        let code: Vec<_> = self.instructions().collect();
        let index_of = |label: Label| {
            code.binary_search_by_key(&label, |&(offset, _)| offset)
                .map_err(|_| format!("no instruction at {}", label.0))
        };
        if code.last().is_none_or(|(_, last)| last.opcode().flow().falls_through()) {
            return Err("control falls off the end".into());
        }
        let loops = enclosing_loops(&code)?;
        // A jump may leave any number of loops, and enter one only at its header.
        let may_jump = |from: usize, to: usize| {
            let entered = if code[to].1.opcode() == Opcode::LoopHeader { loops[to].outer } else { loops[to].own };
            to > from && entered.is_none_or(|header| header <= from)
        };
        let mut reached = vec![false; code.len() + 1];
        reached[0] = true;
        for (index, &(offset, instruction)) in code.iter().enumerate() {
            let fail = |problem: &str| Err(format!("{problem} at {}", offset.0));
            let flow = instruction.opcode().flow();
            if !reached[index] {
                return fail("dead code");
            }
            if let Some(problem) = self.operand_problem(instruction) {
                return fail(problem);
            }
            let mut successors = Vec::new();
            if instruction.opcode() != Opcode::Loop {
                self.for_each_target(instruction, |target| successors.push((target, false)));
            }
            successors.extend(flow.falls_through().then(|| (code[index + 1].0, false)));
            successors
                .extend(flow.can_throw().then(|| self.handler_at(offset)).flatten().map(|handler| (handler, true)));
            for (target, is_throw) in successors {
                let target = index_of(target)?;
                if !may_jump(index, target) {
                    return fail("a jump backwards or into a loop");
                }
                if is_throw != (code[target].1.opcode() == Opcode::Catch) {
                    return fail("a handler without Catch, or a Catch reached without a throw,");
                }
                reached[target] = true;
            }
        }
        let is_unset = |reg: &Reg| reg.dense() >= Reg::FIXED + self.cleared_locals as usize;
        match Liveness::new(self).live_in(Label(0)).iter().find(is_unset) {
            Some(reg) => Err(format!("{reg} may be read before it is written")),
            None => Ok(()),
        }
    }

    fn operand_problem(&self, instruction: Instruction) -> Option<&'static str> {
        let exists = |reg: Reg| match reg.dense().checked_sub(Reg::FIXED) {
            Some(local) => local < self.locals as usize,
            None => reg.slot() <= Reg::THIS.slot() + self.parameters as isize,
        };
        let mut problem = None;
        self.for_each_input(instruction, |input| match input.place() {
            Place::Reg(reg) if exists(reg) => {}
            Place::Constant(index) if (index as usize) < self.constants.len() => {}
            _ => problem = Some("an input that does not exist"),
        });
        self.for_each_output(instruction, |reg| {
            if !exists(reg) || reg == Reg::CALLEE || reg == Reg::THIS || (self.reads_arguments && reg > Reg::THIS) {
                problem = Some("a register that cannot be written");
            }
        });
        problem
    }
}

/// The indices of the headers of an instruction's innermost loop and of the loop around that.
#[derive(Clone, Copy)]
struct Enclosing {
    own: Option<usize>,
    outer: Option<usize>,
}

fn enclosing_loops(code: &[(Label, Instruction)]) -> Result<Vec<Enclosing>, String> {
    let (mut open, mut loops) = (Vec::new(), Vec::new());
    for (index, &(offset, instruction)) in code.iter().enumerate() {
        if instruction.opcode() == Opcode::LoopHeader {
            open.push(index);
        }
        loops.push(Enclosing { own: open.last().copied(), outer: open.iter().rev().nth(1).copied() });
        if let Instruction::Loop { header } = instruction
            && open.pop().map(|start| code[start].0) != Some(header)
        {
            return Err(format!("loops that do not nest at {}", offset.0));
        }
    }
    if open.is_empty() { Ok(loops) } else { Err("a loop without an end".into()) }
}

#[cfg(test)]
mod tests {
    use crate::builder::Builder;
    use crate::{Instruction, Reg};

    fn verdict(build: impl FnOnce(&mut Builder, Reg)) -> Result<(), String> {
        let mut builder = Builder::new();
        let local = builder.temporary();
        build(&mut builder, local);
        builder.emit(Instruction::Return { value: local.into() });
        builder.assemble().verify()
    }

    #[test]
    fn bad_code_is_refused() {
        assert_eq!(verdict(|code, local| code.copy(local, Reg::THIS)), Ok(()));
        assert_eq!(verdict(|_, _| {}), Err("r0 may be read before it is written".into()));
        assert_eq!(
            verdict(|code, local| code.copy(Reg::CALLEE, local)),
            Err("a register that cannot be written at 0".into())
        );
        let into_loop = verdict(|code, local| {
            let inside = code.label();
            code.jump_if(Reg::THIS, true, inside);
            let open = code.begin_loop();
            code.copy(local, Reg::THIS);
            code.bind(inside);
            code.end_loop(open);
        });
        assert_eq!(into_loop, Err("a jump backwards or into a loop at 0".into()));
    }
}
