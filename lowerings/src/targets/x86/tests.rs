//! Faults planted in the allocation, the frame and the bytes are each refused by a checker. No code runs.

use super::assemble::assemble;
use super::code::Machine;
use super::{Shuffles, Wanted, X86Backend};
use crate::check::check_code;
use crate::compiler::Compiler;
use crate::emit::{Assembled, Item, Listing};
use crate::machine::x86::{Place, Placed};
use crate::machine::{Allocation, Line, Schedule};
use crate::pipeline::{Backend, allocate, select};
use truelow_core::ir::{Unit, read_each};
use truelow_core::source::Source;
use truelow_semantics::x86::code::{Argument, Encodable, Target};
use truelow_semantics::x86::convention::{Vectors, own_layout};

/// It has a loop, a table of jumps, calls, an object, a symbol, and more values than callees keep registers for.
const PROGRAM: &str = "@total = global i64 0
declare i64 @g(ptr, i64)
define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %n, i64 %far, double %x) {
entry:
    %object = alloca [4 x i64]
    br label %head
head:
    %i = phi i64 [ 0, %entry ], [ %next, %tail ]
    %got = call i64 @g(ptr %object, i64 %i)
    switch i64 %got, label %tail [ i64 0, label %one i64 1, label %two i64 2, label %one i64 3, label %two i64 5, label %one ]
one:
    %ab = mul i64 %a, %b
    store i64 %ab, ptr @total
    br label %tail
two:
    %cd = sub i64 %c, %d
    %whole = fptosi double %x to i64
    %mixed = xor i64 %cd, %whole
    store i64 %mixed, ptr %object
    br label %tail
tail:
    %next = add i64 %i, %e
    %more = icmp ult i64 %next, %n
    br i1 %more, label %head, label %exit
exit:
    %r = sub i64 %next, %far
    ret i64 %r
}";

fn with_stages(test: impl for<'a> FnOnce(&mut X86Backend<'a>, &Machine<'a>, &Schedule, &Allocation<Placed>)) {
    let compiler = Compiler::new("x86-64-v3".parse().unwrap());
    let (source, definitions) = (Source::new("test.ll", PROGRAM), &compiler.selector.definitions);
    let entry = read_each(&source, definitions, compiler.target().triple(), Unit::File, |_, functions| {
        functions[0].read_to_compile()
    });
    let function = entry.unwrap().function.unwrap();
    let shuffles = Shuffles::new(truelow_semantics::definitions(), compiler.target());
    let vectors = Vectors::of(&function, compiler.target()).unwrap();
    let layout = own_layout(&function, vectors).unwrap();
    let mut backend =
        X86Backend::new(&compiler.selector, &shuffles, &function, layout, vectors, Wanted::Object).unwrap();
    let mut machine = select(&compiler.selector, &function, &mut backend).unwrap();
    let (schedule, allocation) = allocate(&compiler.selector, &mut machine, &backend).unwrap();
    test(&mut backend, &machine, &schedule, &allocation);
}

type Fault<T> = (&'static str, fn(&mut T));

/// The first copy whose instruction has this name and whose first source is, or is not, in memory.
fn copy(allocation: &Allocation<Placed>, name: &str, is_in_memory: bool) -> usize {
    let is_it = |line: &Line<Placed>| match line {
        Line::Copy(Placed::Defined(it)) => {
            it.form.op.name == name && matches!(it.sources[0], Place::Memory(_)) == is_in_memory
        }
        _ => false,
    };
    allocation.lines.iter().position(is_it).unwrap()
}

#[test]
fn faults_of_the_allocator_are_refused() {
    let faults: [Fault<Allocation<Placed>>; 4] = [
        ("a spill is left out", |it| _ = it.lines.remove(copy(it, "vmovups_storei128", true))),
        ("a reload is from the wrong slot", |it| {
            let line = copy(it, "movq", true);
            let Line::Copy(Placed::Defined(reload)) = &mut it.lines[line] else { unreachable!() };
            let Place::Memory(address) = &mut reload.sources[0] else { unreachable!() };
            address.offset -= 8;
        }),
        ("a value stays in a register that a call changes", |it| _ = it.lines.remove(copy(it, "movq", false))),
        ("a result goes to another register", |it| {
            let is_product = |line: &&mut Line<Placed>| matches!(line, Line::Selected(Placed::Defined(it), _) if it.form.mnemonic == "imulq");
            let Some(Line::Selected(Placed::Defined(product), _)) = it.lines.iter_mut().find(is_product) else {
                unreachable!()
            };
            product.results[0] ^= 2;
        }),
    ];
    with_stages(|backend, machine, schedule, allocation| {
        backend.check(machine, schedule, allocation).unwrap();
        for (name, plant) in faults {
            let mut damaged = allocation.clone();
            plant(&mut damaged);
            assert!(backend.check(machine, schedule, &damaged).is_err(), "{name}");
        }
    });
}

/// The positions of the instructions with this mnemonic.
fn positions(listing: &Listing<'_>, mnemonic: &str) -> Vec<usize> {
    let is_it =
        |position: &usize| matches!(&listing.items[*position], Item::Code(code, _) if code.mnemonic == mnemonic);
    (0..listing.items.len()).filter(is_it).collect()
}

/// Changes by how much the stack pointer is lowered, raised, or both.
fn resize(listing: &mut Listing<'_>, mnemonics: &[&str], change: fn(i64) -> i64) {
    for item in &mut listing.items {
        if let Item::Code(Encodable { mnemonic, arguments, .. }, _) = item
            && let [stack, Argument::Immediate(bytes)] = &mut arguments[..]
            && mnemonics.contains(mnemonic)
            && *stack == Argument::general(4, 8)
        {
            *bytes = change(*bytes);
        }
    }
}

#[test]
fn faults_of_the_frame_are_refused() {
    type Damage = for<'a> fn(&mut Listing<'a>);
    let faults: [(&str, Damage); 5] = [
        ("two registers are not saved", |it| {
            let (pushes, pops) = (positions(it, "pushq"), positions(it, "popq"));
            for position in [pops[1], pops[0], pushes[pushes.len() - 1], pushes[pushes.len() - 2]] {
                it.items.remove(position);
            }
            resize(it, &["subq", "addq"], |bytes| bytes + 16);
        }),
        ("registers are restored in the wrong order", |it| {
            let pops = positions(it, "popq");
            it.items.swap(pops[0], pops[1]);
        }),
        ("the stack is not aligned at a call", |it| resize(it, &["subq", "addq"], |bytes| bytes + 8)),
        ("the frame is too small", |it| resize(it, &["subq", "addq"], |bytes| bytes - 16)),
        ("a part of the frame stays", |it| resize(it, &["addq"], |bytes| bytes - 16)),
    ];
    with_stages(|backend, machine, _, allocation| {
        let test = backend.with_listing(machine, allocation, |listing, claim| {
            check_code(claim, &assemble(listing).unwrap()).unwrap();
            for (name, plant) in faults {
                let mut damaged = listing.clone();
                plant(&mut damaged);
                assert!(check_code(claim, &assemble(&damaged).unwrap()).is_err(), "{name}");
            }
        });
        test.unwrap();
    });
}

#[test]
fn faults_of_the_encoder_are_refused() {
    let faults: [Fault<Assembled>; 6] = [
        ("a relocation is off by its own size", |it| it.fields[0].addend += 4),
        ("a relocation is missing", |it| _ = it.fields.pop()),
        ("a call goes to the constants", |it| it.fields[0].target = Target::Table),
        ("an entry of the table misses its block", |it| it.table[0] ^= 1),
        ("the last byte is missing", |it| _ = it.bytes.pop()),
        ("a byte is left over", |it| it.bytes.push(0xc3)),
    ];
    with_stages(|backend, machine, _, allocation| {
        let test = backend.with_listing(machine, allocation, |listing, claim| {
            let right = assemble(listing).unwrap();
            for (name, plant) in faults {
                let mut damaged = right.clone();
                plant(&mut damaged);
                assert!(check_code(claim, &damaged).is_err(), "{name}");
            }
        });
        test.unwrap();
    });
}

/// Some bits mean nothing, such as the scale without an index.
#[test]
fn any_changed_bit_is_refused_or_leaves_the_instructions_as_they_were() {
    use iced_x86::{Decoder, Instruction, Mnemonic, Register};
    let decoded = |bytes: &[u8]| -> Vec<Instruction> {
        let mut all: Vec<_> =
            Decoder::new(64, bytes, 0).into_iter().filter(|it| it.mnemonic() != Mnemonic::Nop).collect();
        all.iter_mut().filter(|it| it.memory_index() == Register::None).for_each(|it| it.set_memory_index_scale(1));
        all
    };
    with_stages(|backend, machine, _, allocation| {
        let test = backend.with_listing(machine, allocation, |listing, claim| {
            let right = assemble(listing).unwrap();
            let mut refused = 0;
            for bit in 0..8 * right.bytes.len() {
                let mut damaged = right.clone();
                damaged.bytes[bit / 8] ^= 1 << (bit % 8);
                if check_code(claim, &damaged).is_err() {
                    refused += 1;
                    continue;
                }
                let (found, meant) = (decoded(&damaged.bytes), decoded(&right.bytes));
                let is_same = |(a, b): (&Instruction, &Instruction)| {
                    a == b || a.op0_register() == a.op1_register() && a.mnemonic() == b.mnemonic()
                };
                assert!(
                    found.len() == meant.len() && found.iter().zip(&meant).all(is_same),
                    "bit {bit}: {:02x?}",
                    &right.bytes[bit / 8..]
                );
            }
            assert!(refused > 6 * right.bytes.len());
        });
        test.unwrap();
    });
}
