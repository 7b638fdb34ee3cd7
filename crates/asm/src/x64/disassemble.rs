//! Machine code as text.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

/// One instruction a line, after its offset in hexadecimal. Jump tables are shown as if they were code.
pub fn disassemble(code: &[u8]) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    let mut text = String::new();
    for instruction in Decoder::new(64, code, DecoderOptions::NONE) {
        write!(text, "{:6x}  ", instruction.ip()).expect("a string takes any text");
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::disassemble;
    use crate::Width::{W8, W16, W32, W64};
    use crate::{AluOp, CheckedOp, Cond, FloatOp, Fpr, Gpr, Masm, Mem, VectorOp, abi};

    const NAMES: [&str; 16] =
        ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];

    #[track_caller]
    fn check(size: usize, expected: &str, emit: impl FnOnce(&mut Masm)) {
        let mut masm = Masm::new();
        emit(&mut masm);
        let code = masm.finish();
        let text = disassemble(code.bytes()).lines().map(|line| &line[8..]).collect::<Vec<_>>().join("; ");
        assert_eq!((code.bytes().len(), text.as_str()), (size, expected));
    }

    #[test]
    fn every_address_decodes_to_itself_and_is_as_short_as_it_can_be() {
        for (base, base_name) in NAMES.iter().enumerate() {
            for index in (0..16).filter(|&index| index != abi::SP.index()).map(Some).chain([None]) {
                for (disp, text, disp_size) in [(0, "", 0), (-128, "-0x80", 1), (128, "+0x80", 4)] {
                    let mem =
                        Mem { base: Gpr::from_index(base), index: index.map(Gpr::from_index), scale_log2: 0, disp };
                    let mem = Mem { scale_log2: if index.is_some() { 3 } else { 0 }, ..mem };
                    let scaled = index.map_or(String::new(), |index| format!("+{}*8", NAMES[index]));
                    let address = format!("[{base_name}{scaled}{text}]");
                    let size =
                        usize::from(index.is_some() || base % 8 == 4) + disp_size.max(usize::from(base % 8 == 5));
                    let extended = usize::from(base > 7 || index > Some(7));
                    check(3 + size, &format!("mov r9, {address}"), |masm| masm.load(W64, Gpr(9), mem));
                    check(4 + extended + size, &format!("vmovsd {address}, xmm9"), |masm| masm.store_f64(mem, Fpr(9)));
                }
            }
        }
    }

    #[test]
    fn operations_take_their_shortest_forms() {
        let [rax, rcx, rsi, r8] = [0, 1, 6, 8].map(Gpr);
        let mem = Mem::at(rcx, 8);
        check(2, "xor eax, eax", |masm| masm.mov(W64, rax, 0));
        check(5, "mov eax, 0xffffffff", |masm| masm.mov(W64, rax, u32::MAX));
        check(7, "mov rax, 0xffffffffffffffff", |masm| masm.mov(W64, rax, -1));
        check(0, "", |masm| masm.mov(W64, rax, rax));
        check(4, "mov [rcx+8], sil", |masm| masm.store(W8, mem, rsi));
        check(6, "mov word ptr [rcx+8], 0xffff", |masm| masm.store(W16, mem, 0xFFFF));
        check(3, "add ecx, 1", |masm| masm.alu(W32, AluOp::Add, rcx, rcx, 1));
        check(5, "add eax, 0x100", |masm| masm.alu(W32, AluOp::Add, rax, rax, 256));
        check(4, "lea rax, [rcx+r8]", |masm| masm.alu(W64, AluOp::Add, rax, rcx, r8));
        check(3, "and ecx, 7", |masm| masm.alu(W64, AluOp::And, rcx, rcx, 7));
        check(5, "sarx eax, esi, r8d", |masm| masm.alu(W32, AluOp::Sar, rax, rsi, r8));
        check(4, "vmulsd xmm9, xmm10, xmm1", |masm| masm.alu_f64(FloatOp::Mul, Fpr(9), Fpr(10), Fpr(1)));
        check(4, "vmovaps xmm1, xmm9", |masm| masm.mov_f64(Fpr(1), Fpr(9)));
        check(4, "vpcmpgtw xmm0, xmm1, xmm2", |masm| masm.alu_vector(W16, VectorOp::Gt, Fpr(0), Fpr(1), Fpr(2)));
        check(4, "vpmovmskb r8d, xmm1", |masm| masm.vector_mask(r8, Fpr(1)));
        check(5, "tzcnt eax, r8d", |masm| masm.ctz32(rax, r8));
        check(2, "call rsi", |masm| masm.call(rsi));
        check(2, "push 0xfffffffffffffffe", |masm| masm.push(-2));
        check(
            17,
            "test eax, eax; jl short 0; test byte ptr [rcx+0xa], 1; je short 0; imul eax, ecx, 3; jo short 0; jmp short 0",
            |masm| {
                let top = masm.here();
                masm.branch(W32, Cond::Lt, rax, 0, top);
                masm.branch_test(W64, true, mem, 1 << 16, top);
                masm.checked(CheckedOp::Mul, rax, rcx, 3, top);
                masm.jump(top);
            },
        );
    }

    #[test]
    fn jumps_are_short_exactly_as_far_as_a_byte_reaches() {
        for (forward, gap, size) in [(true, 0, 0), (true, 127, 2), (true, 128, 5), (false, 126, 2), (false, 127, 5)] {
            let mut masm = Masm::new();
            let (top, end) = (masm.here(), masm.new_label());
            if forward {
                masm.jump(end);
            }
            (0..gap).for_each(|_| masm.trap());
            if !forward {
                masm.jump(top);
            }
            masm.bind(end);
            let code = masm.finish();
            assert_eq!(code.offset(end), gap + size);
            let target = if forward { format!(" {:#x}\n", gap + size) } else { " 0\n".to_owned() };
            assert!(size == 0 || disassemble(code.bytes()).contains(&target));
        }
    }

    #[test]
    fn padding_is_whole_no_ops() {
        for used in 1..=32 {
            let mut masm = Masm::new();
            (0..used).for_each(|_| masm.ret());
            masm.align(32);
            masm.trap();
            let text = disassemble(masm.finish().bytes());
            assert!(text.ends_with("20  int3\n"), "{text}");
            assert!(
                text.lines()
                    .skip(used)
                    .all(|line| ["nop", "xchg ax, ax", "int3"].iter().any(|name| line.contains(name)))
            );
        }
    }
}
