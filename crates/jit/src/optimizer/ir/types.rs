//! Sets of the types that a value may have: a bit for each kind of cell, and one for each sort of immediate.

use super::{Condition, Graph, Repr};
use propfan_asm::Cond;
use propfan_bytecode::Predicate;
use propfan_vm::{Kind, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Types(u64);

impl std::ops::BitOr for Types {
    type Output = Types;

    fn bitor(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Types {
    type Output = Types;

    fn bitand(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }
}

impl std::ops::Not for Types {
    type Output = Types;

    fn not(self) -> Types {
        Types(!self.0)
    }
}

const FIRST_IMMEDIATE: u32 = 56;
const _: () = assert!((Kind::Closure as u32) < FIRST_IMMEDIATE);

impl Types {
    pub const NONE: Types = Types(0);
    pub const ANY: Types = Types(u64::MAX);
    pub const CELL: Types = Types((1 << FIRST_IMMEDIATE) - 1);
    pub const INT32: Types = Types(1 << FIRST_IMMEDIATE);
    pub const NUMBER: Types = Types(3 << FIRST_IMMEDIATE);
    pub const UNDEFINED: Types = Types(4 << FIRST_IMMEDIATE);
    pub const NULL: Types = Types(8 << FIRST_IMMEDIATE);
    pub const HOLE: Types = Types(16 << FIRST_IMMEDIATE);
    pub const FALSE: Types = Types(32 << FIRST_IMMEDIATE);
    pub const TRUE: Types = Types(64 << FIRST_IMMEDIATE);
    pub const BOOLEAN: Types = Types(96 << FIRST_IMMEDIATE);
    pub const STRING: Types = Types((2 << Kind::LAST_STRING as u8) - 1);
    pub const BIGINT: Types = Types(1 << Kind::BigInt as u8);
    pub const OBJECT: Types = Types::from_kind_on(Kind::FIRST_OBJECT);
    pub const CALLABLE: Types = Types::from_kind_on(Kind::FIRST_CALLABLE);
    /// Two of these may be equal and have different bits.
    pub const BY_CONTENT: Types = Types(Types::NUMBER.0 | Types::STRING.0 | Types::BIGINT.0);
    const ARRAY: Types = Types(1 << Kind::Array as u8 | 1 << Kind::SparseArray as u8);

    const fn from_kind_on(first: Kind) -> Types {
        Types(Types::CELL.0 & u64::MAX << first as u8)
    }

    /// The kinds that a cell of this kind has or may get.
    pub fn of_kind(kind: u8) -> Types {
        let exact = Types(1 << kind);
        [Types::STRING, Types::ARRAY].into_iter().find(|family| family.meets(exact)).unwrap_or(exact)
    }

    pub fn of_value(value: Value) -> Types {
        match (value.kind(), value) {
            (Some(kind), _) => Types::of_kind(kind as u8),
            (_, Value::UNDEFINED) => Types::UNDEFINED,
            (_, Value::NULL) => Types::NULL,
            (_, Value::HOLE) => Types::HOLE,
            (_, Value::FALSE) => Types::FALSE,
            (_, Value::TRUE) => Types::TRUE,
            _ if value.is_int32() => Types::INT32,
            _ => Types::NUMBER,
        }
    }

    /// Once boxed.
    pub fn of_repr(repr: Repr) -> Types {
        match repr {
            Repr::Bool => Types::BOOLEAN,
            Repr::Int32 => Types::INT32,
            Repr::Float64 => Types::NUMBER,
            Repr::Nothing | Repr::Tagged => Types::ANY,
        }
    }

    pub fn meets(self, other: Types) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_within(self, other: Types) -> bool {
        !self.meets(!other)
    }

    /// The types that the first input may have if the condition's answer is `answer`.
    pub fn given(graph: &Graph, condition: Condition, answer: bool) -> Types {
        let exactly = |types: Types| (types, !types);
        let (if_true, if_false) = match condition {
            Condition::IsCell => exactly(Types::CELL),
            Condition::IsInt32 => exactly(Types::INT32),
            Condition::HasKind(Cond::Eq, kind) if Types::of_kind(kind as u8).0.is_power_of_two() => {
                exactly(Types(1 << kind as u8))
            }
            Condition::HasKind(Cond::Eq, kind) => (Types::of_kind(kind as u8), Types::ANY),
            Condition::HasKind(Cond::BelowEq, Kind::LAST_STRING) => exactly(Types::STRING),
            Condition::HasKind(Cond::AboveEq, kind) => exactly(Types::from_kind_on(kind)),
            Condition::HasShape(shapes) => (graph.shape_sets[shapes.index as usize].types, Types::ANY),
            Condition::Is(predicate) => match predicate {
                Predicate::Truthy => (
                    !(Types::UNDEFINED | Types::NULL | Types::HOLE | Types::FALSE),
                    !(Types::OBJECT | Types::TRUE | Types::of_kind(Kind::Symbol as u8)),
                ),
                Predicate::Nullish => exactly(Types::UNDEFINED | Types::NULL),
                Predicate::Undefined => exactly(Types::UNDEFINED),
                Predicate::Null => exactly(Types::NULL),
                Predicate::Hole => exactly(Types::HOLE),
                Predicate::Object => exactly(Types::OBJECT),
                Predicate::Callable => exactly(Types::CALLABLE),
                Predicate::Boolean => exactly(Types::BOOLEAN),
                Predicate::Number => exactly(Types::NUMBER),
                Predicate::String => exactly(Types::STRING),
                Predicate::Symbol => exactly(Types::of_kind(Kind::Symbol as u8)),
                Predicate::BigInt => exactly(Types::BIGINT),
                Predicate::TypeofObject => exactly(Types::NULL | Types::OBJECT & !Types::CALLABLE),
            },
            Condition::HasKind(..)
            | Condition::Int(_)
            | Condition::Float(_)
            | Condition::Same
            | Condition::StrictlyEqual
            | Condition::HasAnyFlag(_)
            | Condition::Overflows(_) => (Types::ANY, Types::ANY),
        };
        if answer { if_true } else { if_false }
    }
}
