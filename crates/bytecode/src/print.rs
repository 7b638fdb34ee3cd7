//! Shows bytecode as text, an instruction to a line: its offset, its outputs, its opcode and its other operands.

use std::fmt::{self, Display, Formatter};

use crate::{Bytecode, Constant, Handler, Instruction, Place, Reg, Role, Src};

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Reg::CALLEE => f.write_str("callee"),
            Reg::NEW_TARGET => f.write_str("new.target"),
            Reg::THIS => f.write_str("this"),
            _ if self.slot() > 0 => write!(f, "a{}", self.slot() - Reg::argument(0).slot()),
            _ => write!(f, "r{}", self.dense() - Reg::FIXED),
        }
    }
}

impl Display for Bytecode {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (offset, instruction) in self.instructions() {
            writeln!(f, "{:>4}  {}", offset.0, self.describe(instruction))?;
        }
        for Handler { start, end, target, .. } in &self.handlers {
            writeln!(f, "handler @{}..@{} -> @{}", start.0, end.0, target.0)?;
        }
        Ok(())
    }
}

fn join(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Bytecode {
    /// One instruction of this function as text. Feedback slots are left out.
    pub fn describe(&self, mut instruction: Instruction) -> String {
        let (opcode, mut outputs, mut operands) = (instruction.opcode(), Vec::new(), Vec::new());
        instruction.for_each_operand(|name, role| match role {
            Role::Def(reg) => outputs.push(*reg),
            Role::DefList(list) => outputs.extend(self.def_list(*list)),
            Role::Use(input) => operands.push(self.input(*input)),
            Role::UseList(list) => {
                operands.push(format!("({})", join(self.list(*list).iter().map(|&item| self.input(item)))))
            }
            Role::Label(label) => operands.push(format!("@{}", label.0)),
            Role::Table(table) => {
                operands.push(format!(
                    "[{}]",
                    join(self.jump_tables[table.0 as usize].iter().map(|label| format!("@{}", label.0)))
                ));
            }
            Role::Cache(slot) => {
                let cache = self.caches[slot.0 as usize];
                let name = cache.name.map(|name| format!(" {}", self.input(Src::constant(name))));
                operands.push(format!("{:?}{}", cache.access, name.unwrap_or_default()));
            }
            Role::Site(_) | Role::Hint(_) => {}
            Role::Other(value) => operands.push(format!("{name}={value:?}")),
        });
        let assignment = if outputs.is_empty() { String::new() } else { join(outputs) + " = " };
        format!("{assignment}{opcode:?} {}", join(operands)).trim_end().to_owned()
    }

    fn input(&self, input: Src) -> String {
        match input.place() {
            Place::Reg(reg) => reg.to_string(),
            Place::Constant(index) => self.constant(&self.constants[index as usize]),
        }
    }

    fn constant(&self, constant: &Constant) -> String {
        let list = |items: &[Constant]| join(items.iter().map(|item| self.constant(item)));
        match constant {
            Constant::Undefined => "undefined".into(),
            Constant::Null => "null".into(),
            Constant::Hole => "hole".into(),
            Constant::Boolean(value) => value.to_string(),
            Constant::Int32(value) => value.to_string(),
            Constant::Double(value) => format!("{value:?}"),
            Constant::Latin1(text) => format!("{:?}", text.iter().map(|&byte| char::from(byte)).collect::<String>()),
            Constant::Utf16(text) => format!("{:?}", String::from_utf16_lossy(text)),
            Constant::BigInt(digits) => format!("{digits}n"),
            Constant::Symbol(symbol) => format!("Symbol({symbol:?})"),
            Constant::Shape(keys) => format!("{{{}}}", join(keys.iter().map(|&key| self.input(Src::constant(key))))),
            Constant::Array(items) => format!("[{}]", list(items)),
            Constant::Tuple(items) => format!("<{}>", list(items)),
        }
    }
}
