//! Runs operations with their operands aliased in every way, and checks all registers against a model.

use propfan_asm::Width::{self, W8, W16, W32, W64};
use propfan_asm::{
    AluOp, CheckedOp, CodeSpace, Cond, FloatCond, FloatOp, FloatUnaryOp, Fpr, Gpr, Label, Masm, Mem, Operand, VectorOp,
    abi,
};

const CASES: usize = 6000;
#[rustfmt::skip]
const INTEGERS: [i64; 22] = [
    0, 1, -1, 7, 32, 127, 128, 0xFF, 0xFFF, -0x1000, 0x1001, 0xFFFF, 0xFF_F000, 1 << 31, (1 << 31) - 1, 0xFFFF_FFFF,
    i64::MIN, -0x1_0002, 0x0F0F_0F0F, 0x3C3C_3C3C_3C3C_3C3C, -(1 << 49) | 2, 0x1234_5678_9ABC_DEF0,
];
const DOUBLES: [f64; 9] = [0.0, -0.0, 0.1, -1.5, 2.5, 3e9, -1e30, f64::INFINITY, f64::NAN];

/// The machine, as the code under test finds it and leaves it.
#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
struct State {
    gprs: [i64; Gpr::COUNT],
    fprs: [u64; Fpr::COUNT],
    /// The word that the stack pointer points to.
    memory: i64,
    jumped: i64,
}

const MEMORY: Mem = Mem::at(abi::SP, 0);

struct Case<'a> {
    masm: Masm,
    /// What the code should leave.
    state: State,
    target: Label,
    seed: &'a mut u64,
}

impl Case<'_> {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        options[(*self.seed >> 33) as usize % options.len()]
    }

    fn gpr(&mut self) -> Gpr {
        let count = self.pick(&[3, abi::ALLOCATABLE.len()]);
        self.pick(&abi::ALLOCATABLE[..count])
    }

    fn source(&mut self) -> (Gpr, i64) {
        let reg = self.gpr();
        (reg, self.state.gprs[reg.index()])
    }

    fn fpr(&mut self) -> (Fpr, f64) {
        let reg = self.pick(&abi::FLOAT_ALLOCATABLE);
        (reg, f64::from_bits(self.state.fprs[reg.index()]))
    }

    fn operand(&mut self) -> (Operand, i64) {
        let ((reg, value), immediate) = (self.source(), self.pick(&INTEGERS));
        self.pick(&[(reg.into(), value), (immediate.into(), immediate), (MEMORY.into(), self.state.memory)])
    }

    fn expect(&mut self, width: Width, reg: Gpr, value: i64) {
        self.state.gprs[reg.index()] = width.zero_extend(value) as i64;
    }

    fn expect_memory(&mut self, width: Width, value: i64) {
        self.state.memory ^= width.zero_extend(self.state.memory ^ value) as i64;
    }

    fn expect_f64(&mut self, reg: Fpr, value: f64) {
        self.state.fprs[reg.index()] = value.to_bits();
    }
}

/// Moves the registers and the word of memory from or to the `State` whose address is in `FP`.
fn transfer(masm: &mut Masm, load: bool) {
    for reg in abi::ALLOCATABLE {
        let slot = Mem::at(abi::FP, 8 * reg.index() as i32);
        if load { masm.load(W64, reg, slot) } else { masm.store(W64, slot, reg) }
    }
    for reg in abi::FLOAT_ALLOCATABLE {
        let slot = Mem::at(abi::FP, 8 * (Gpr::COUNT + reg.index()) as i32);
        if load { masm.load_f64(reg, slot) } else { masm.store_f64(slot, reg) }
    }
    let slot = Mem::at(abi::FP, std::mem::offset_of!(State, memory) as i32);
    if load { masm.push(slot) } else { masm.store(W64, slot, MEMORY) }
}

fn check(emit: impl Fn(&mut Case)) {
    let (space, mut seed) = (CodeSpace::new(), 1);
    for number in (0..CASES).filter(|_| propfan_asm::is_supported()) {
        let mut masm = Masm::new();
        let (target, done) = (masm.new_label(), masm.new_label());
        let state = State { gprs: [0; _], fprs: [0; _], memory: 0, jumped: 0 };
        let mut case = Case { masm, state, target, seed: &mut seed };
        case.state.gprs = std::array::from_fn(|_| case.pick(&INTEGERS));
        case.state.fprs = std::array::from_fn(|_| case.pick(&DOUBLES).to_bits());
        case.state.memory = case.pick(&INTEGERS);
        let mut actual = case.state.clone();

        case.masm.enter_frame(0);
        abi::CALLEE_SAVED.into_iter().chain([abi::FP]).for_each(|reg| case.masm.push(reg));
        case.masm.mov(W64, abi::FP, abi::ARGS[0]);
        transfer(&mut case.masm, true);
        emit(&mut case);
        let Case { mut masm, state: mut expected, .. } = case;
        masm.jump(done);
        masm.bind(target);
        masm.store(W64, Mem::at(abi::FP, std::mem::offset_of!(State, jumped) as i32), 1);
        masm.bind(done);
        transfer(&mut masm, false);
        [abi::RETURN, abi::FP].into_iter().chain(abi::CALLEE_SAVED.into_iter().rev()).for_each(|reg| masm.pop(reg));
        masm.leave_frame();
        masm.ret();

        let code = space.install(masm.finish().bytes()).unwrap();
        // SAFETY: the code keeps the C convention, and touches only its stack and the state that it is given.
        unsafe { std::mem::transmute::<*const u8, extern "C" fn(&mut State)>(code.entry())(&mut actual) };
        for bits in actual.fprs.iter_mut().chain(&mut expected.fprs).filter(|bits| f64::from_bits(**bits).is_nan()) {
            *bits = f64::NAN.to_bits();
        }
        assert_eq!(actual, expected, "case {number}");
    }
}

fn apply(width: Width, op: AluOp, a: i64, b: i64) -> i64 {
    let count = b as u32 % width.bits();
    match op {
        AluOp::Add => a.wrapping_add(b),
        AluOp::Sub => a.wrapping_sub(b),
        AluOp::Mul => a.wrapping_mul(b),
        AluOp::And => a & b,
        AluOp::Or => a | b,
        AluOp::Xor => a ^ b,
        AluOp::Shl => a << count,
        AluOp::Shr => (width.zero_extend(a) >> count) as i64,
        AluOp::Sar => width.sign_extend(a) >> count,
        AluOp::Rol if width == W32 => (a as u32).rotate_left(count).into(),
        AluOp::Rol => a.rotate_left(count),
    }
}

#[test]
fn arithmetic() {
    use AluOp::*;
    check(|case| {
        let (width, op) = (case.pick(&[W32, W64]), case.pick(&[Add, Sub, Mul, And, Or, Xor, Shl, Shr, Sar, Rol]));
        let (dst, (lhs, a), (rhs, b)) = (case.gpr(), case.source(), case.operand());
        case.masm.alu(width, op, dst, lhs, rhs);
        case.expect(width, dst, apply(width, op, a, b));

        let (width, op, (src, b)) =
            (case.pick(&[W8, W16, W32, W64]), case.pick(&[Add, Sub, And, Or, Xor]), case.operand());
        case.masm.alu_mem(width, op, MEMORY, src);
        case.expect_memory(width, apply(width, op, case.state.memory, b));
    });
}

#[test]
fn an_address_may_use_the_destination() {
    check(|case| {
        let (op, dst) = (case.pick(&[AluOp::Add, AluOp::Sub, AluOp::Mul, AluOp::Shl, AluOp::Rol]), case.gpr());
        let (lhs, a) = case.source();
        if lhs != dst {
            case.masm.lea(dst, MEMORY.offset(-4));
            case.masm.alu(W64, op, dst, lhs, Mem::at(dst, 4));
            case.expect(W64, dst, apply(W64, op, a, case.state.memory));
        }
    });
}

#[test]
fn moves_and_unary_operations() {
    check(|case| {
        let (from, dst, (src, value)) = (case.pick(&[W8, W16, W32, W64]), case.gpr(), case.operand());
        let (to, (reg, a)) = (case.pick(&[W32, W64]).max(from), case.source());
        let (width, result) = match case.pick(&[0, 1, 2, 3, 4, 5, 6, 7]) {
            0 => {
                case.masm.mov(from, dst, src);
                (from, value)
            }
            1 => {
                case.masm.sign_extend(from, to, dst, src);
                (to, from.sign_extend(value))
            }
            2 => {
                case.masm.neg(to, dst, reg);
                (to, a.wrapping_neg())
            }
            3 => {
                case.masm.not(to, dst, reg);
                (to, !a)
            }
            4 => {
                case.masm.clz32(dst, reg);
                (W32, (a as u32).leading_zeros().into())
            }
            5 => {
                case.masm.push(src);
                case.masm.pop(dst);
                (W64, value)
            }
            6 => {
                case.masm.swap_bytes(to, dst, reg);
                (to, a.swap_bytes() >> (64 - to.bits()))
            }
            _ => {
                case.masm.store(from, MEMORY, src);
                return case.expect_memory(from, value);
            }
        };
        case.expect(width, dst, result);
    });
}

#[test]
fn division_changes_only_its_destination() {
    check(|case| {
        let (width, signed, remainder) = (case.pick(&[W32, W64]), case.pick(&[false, true]), case.pick(&[false, true]));
        let (dst, (lhs, a), (rhs, b)) = (case.gpr(), case.source(), case.operand());
        let [a, b] =
            [a, b].map(|n| if signed { i128::from(width.sign_extend(n)) } else { width.zero_extend(n).into() });
        if b != 0 && (a, b) != (-1 << (width.bits() - 1), -1) {
            if remainder {
                case.masm.rem(width, signed, dst, lhs, rhs)
            } else {
                case.masm.div(width, signed, dst, lhs, rhs)
            }
            case.expect(width, dst, if remainder { a % b } else { a / b } as i64);
        }
    });
}

#[test]
fn overflow_leaves_the_sources_intact() {
    check(|case| {
        let (dst, (lhs, a), (rhs, b)) = (case.gpr(), case.source(), case.operand());
        let (a, b) = (a as i32, b as i32);
        let (op, result) = case.pick(&[
            (CheckedOp::Add, a.overflowing_add(b)),
            (CheckedOp::Sub, a.overflowing_sub(b)),
            (CheckedOp::Mul, a.overflowing_mul(b)),
        ]);
        case.masm.checked(op, dst, lhs, rhs, case.target);
        case.state.jumped = result.1.into();
        if !(result.1 && (dst == lhs || rhs.uses(dst))) {
            case.expect(W32, dst, result.0.into());
        }
    });
}

#[test]
fn integer_conditions() {
    check(|case| {
        let (width, dst, (lhs, a), (rhs, b)) =
            (case.pick(&[W8, W16, W32, W64]), case.gpr(), case.operand(), case.operand());
        let (signed, unsigned) =
            (width.sign_extend(a) < width.sign_extend(b), width.zero_extend(a) < width.zero_extend(b));
        let (mut cond, mut holds) =
            case.pick(&[(Cond::Eq, width.zero_extend(a ^ b) == 0), (Cond::Lt, signed), (Cond::Below, unsigned)]);
        if case.pick(&[false, true]) {
            (cond, holds) = (cond.invert(), !holds);
        }
        let (cond, lhs, rhs) = case.pick(&[(cond, lhs, rhs), (cond.swap(), rhs, lhs)]);
        let ((if_true, x), (if_false, y)) = (case.source(), case.source());
        match case.pick(&[0, 1, 2]) {
            0 => {
                case.masm.branch(width, cond, lhs, rhs, case.target);
                case.state.jumped = holds.into();
            }
            1 => {
                case.masm.set(width, cond, dst, lhs, rhs);
                case.expect(W64, dst, holds.into());
            }
            _ => {
                case.masm.select(width, cond, dst, lhs, rhs, (if_true, if_false));
                case.expect(W64, dst, if holds { x } else { y });
            }
        }
    });
}

#[test]
fn bit_tests_and_counters() {
    check(|case| {
        let (width, if_zero, (lhs, a), (rhs, b)) =
            (case.pick(&[W8, W16, W32, W64]), case.pick(&[false, true]), case.operand(), case.operand());
        if matches!(lhs, Operand::Imm(_)) {
            let left = case.state.memory.wrapping_sub(b);
            case.masm.sub_branch_negative(width, MEMORY, rhs, case.target);
            case.expect_memory(width, left);
            case.state.jumped = (width.sign_extend(left) < 0).into();
        } else {
            case.masm.branch_test(width, if_zero, lhs, rhs, case.target);
            case.state.jumped = ((width.zero_extend(a & b) == 0) == if_zero).into();
        }
    });
}

#[test]
fn tables_calls_and_label_addresses() {
    check(|case| {
        let (index, chosen, padding) = (case.gpr(), case.pick(&[0, 1, 2]), case.pick(&[0, 100, 200]));
        let masm = &mut case.masm;
        let [subroutine, start, middle, end] = [(); 4].map(|()| masm.new_label());
        masm.label_address(index, start);
        masm.jump_to(index);
        masm.bind(subroutine);
        masm.mov(W32, index, chosen);
        masm.ret();
        let back = masm.here();
        masm.jump(end);
        (0..padding).for_each(|_| masm.trap());
        masm.bind(start);
        masm.call_label(subroutine);
        masm.jump_table(index, &[back, case.target, middle]);
        masm.bind(middle);
        masm.store(W64, MEMORY, 5);
        masm.bind(end);
        case.expect(W64, index, chosen);
        case.state.jumped = (chosen == 1).into();
        case.state.memory = if chosen == 2 { 5 } else { case.state.memory };
    });
}

#[test]
fn float_arithmetic() {
    use FloatUnaryOp::*;
    check(|case| {
        let ((dst, _), (lhs, a), (rhs, b)) = (case.fpr(), case.fpr(), case.fpr());
        let (op, result) =
            case.pick(&[(FloatOp::Add, a + b), (FloatOp::Sub, a - b), (FloatOp::Mul, a * b), (FloatOp::Div, a / b)]);
        case.masm.alu_f64(op, dst, lhs, rhs);
        case.expect_f64(dst, result);

        let ((dst, _), (src, a)) = (case.fpr(), case.fpr());
        let rounded = [(Floor, a.floor()), (Ceil, a.ceil()), (Trunc, a.trunc()), (RoundTiesEven, a.round_ties_even())];
        let (op, result) = case
            .pick(&[[(Sqrt, a.sqrt()), (Abs, a.abs()), (Neg, -a), (RoundToF32, (a as f32).into())], rounded].concat());
        case.masm.unary_f64(op, dst, src);
        case.expect_f64(dst, result);
    });
}

#[test]
fn float_moves_and_conversions() {
    check(|case| {
        let (width, gpr, (dst, _), (src, a), (integer, n)) =
            (case.pick(&[W32, W64]), case.gpr(), case.fpr(), case.fpr(), case.operand());
        match case.pick(&[0, 1, 2, 3, 4]) {
            0 => case.masm.mov_f64(dst, src),
            1 => case.masm.const_f64(dst, a),
            2 => {
                case.masm.int_to_f64(width, dst, integer);
                return case.expect_f64(dst, width.sign_extend(n) as f64);
            }
            3 => {
                case.masm.store_f32(MEMORY, src);
                case.masm.load_f32(dst, MEMORY);
                case.expect_memory(W32, (a as f32).to_bits().into());
                return case.expect_f64(dst, (a as f32).into());
            }
            _ => {
                let fits = a.abs() < 2f64.powi(width.bits() as i32 - 1);
                let (failed, done) = (case.masm.new_label(), case.masm.new_label());
                case.masm.truncate_f64_checked(width, gpr, src, failed);
                case.masm.jump(done);
                case.masm.bind(failed);
                case.masm.mov(W32, gpr, 77);
                case.masm.bind(done);
                return case.expect(width, gpr, if fits { a as i64 } else { 77 });
            }
        }
        case.expect_f64(dst, a);
        case.masm.f64_to_bits(gpr, dst);
        case.expect(W64, gpr, a.to_bits() as i64);
    });
}

#[test]
fn float_conditions() {
    use FloatCond::*;
    check(|case| {
        let (dst, (lhs, a), (rhs, b)) = (case.gpr(), case.fpr(), case.fpr());
        let ordered = a.partial_cmp(&b).is_some();
        let (cond, holds) = case.pick(&[
            (Eq, a == b),
            (Ne, ordered && a != b),
            (Lt, a < b),
            (Le, a <= b),
            (Gt, a > b),
            (Ge, a >= b),
            (Ordered, ordered),
        ]);
        let (cond, holds) = case.pick(&[(cond, holds), (cond.invert(), !holds), (cond.invert().invert(), holds)]);
        case.masm.set_f64(cond, dst, lhs, rhs);
        case.masm.branch_f64(cond, lhs, rhs, case.target);
        case.expect(W64, dst, holds.into());
        case.state.jumped = holds.into();
    });
}

#[test]
fn every_form_of_address() {
    check(|case| {
        let (width, scale, (src, value)) = (case.pick(&[W8, W16, W32, W64]), case.pick(&[0, 1, 2, 3]), case.source());
        let disp = case.pick(&[0, 1, 8, -8, 255, -257, 4096, 32760, 32768, -70_001, 0x1234_5678]);
        let (base, index, dst, is_indexed) = (case.gpr(), case.gpr(), case.gpr(), case.pick(&[false, true]));
        if base != index && ![base, index].contains(&src) {
            let mem = if is_indexed { Mem::indexed(base, index, scale, disp) } else { Mem::at(base, disp) };
            case.masm.mov(W64, index, -3);
            case.masm.lea(base, MEMORY.offset(if is_indexed { 3 << scale } else { 0 } - disp));
            case.masm.store(width, mem, src);
            case.masm.load(W64, dst, mem);
            case.expect_memory(width, value);
            case.expect(W64, dst, case.state.memory);
            for reg in [base, index].into_iter().filter(|&reg| reg != dst) {
                case.masm.mov(W64, reg, case.state.gprs[reg.index()]);
            }
        }
    });
}

#[test]
fn labels_are_reached_from_any_distance() {
    let space = CodeSpace::new();
    let limits = [1 << 13, 1 << 18].into_iter().flat_map(|limit| limit - 6..limit + 2);
    for traps in limits.filter(|_| propfan_asm::is_supported()) {
        let mut masm = Masm::new();
        let near: [Label; 4] = std::array::from_fn(|_| masm.new_label());
        let far: [Label; 4] = std::array::from_fn(|_| masm.new_label());
        let hop = |masm: &mut Masm, kind: usize, target: Label| {
            masm.alu(W32, AluOp::Add, abi::RETURN, abi::RETURN, 2);
            match kind {
                0 => masm.branch_test(W32, true, abi::RETURN, 1, target),
                1 => masm.branch(W32, Cond::Ne, abi::RETURN, 0, target),
                2 => masm.branch(W32, Cond::Below, abi::RETURN, 99, target),
                _ => {
                    masm.label_address(abi::ARGS[1], target);
                    masm.jump_to(abi::ARGS[1]);
                }
            }
            masm.trap();
        };
        masm.mov(W32, abi::RETURN, 0);
        for kind in 0..4 {
            hop(&mut masm, kind, far[kind]);
            masm.bind(near[kind]);
        }
        masm.ret();
        (0..traps - 8).for_each(|_| masm.trap());
        for kind in 0..4 {
            masm.bind(far[kind]);
            hop(&mut masm, kind, near[kind]);
        }
        let code = space.install(masm.finish().bytes()).unwrap();
        // SAFETY: the code keeps the C convention, and touches no memory.
        assert_eq!(unsafe { std::mem::transmute::<*const u8, extern "C" fn() -> u32>(code.entry())() }, 16);
    }
}

#[test]
fn a_vector_mask_has_a_bit_for_each_byte() {
    let (mut masm, [left, right, ..]) = (Masm::new(), abi::FLOAT_ALLOCATABLE);
    masm.load_vector(left, Mem::at(abi::ARGS[0], 0));
    masm.load_vector(right, Mem::at(abi::ARGS[1], 0));
    masm.alu_vector(W8, VectorOp::Gt, left, left, right);
    masm.vector_mask(abi::RETURN, left);
    masm.ret();
    let code = CodeSpace::new().install(masm.finish().bytes());
    for mask in (0..=u16::MAX).filter(|_| propfan_asm::is_supported()) {
        let bytes: [i8; 16] = std::array::from_fn(|bit| if mask >> bit & 1 == 1 { 5 } else { -5 });
        type Compare = extern "C" fn(&[i8; 16], &[i8; 16]) -> u32;
        // SAFETY: the code keeps the C convention, and reads only its arguments.
        let compare = unsafe { std::mem::transmute::<*const u8, Compare>(code.as_ref().unwrap().entry()) };
        assert_eq!(compare(&bytes, &[0; 16]), mask.into());
    }
}
