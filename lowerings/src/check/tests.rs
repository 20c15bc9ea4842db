//! Each checker refuses a damaged form of correct output.

use super::*;
use crate::allocate::{Allocated, allocate};
use crate::machine::MachineCode;
use crate::schedule::{Strategy, schedule};
use crate::{Compiler, emit};
use truelow_core::function::Function;
use truelow_core::ir::read_module;
use truelow_core::source::Source;
use truelow_semantics::gcn::assembly::Operand;

struct Stages {
    compiler: Compiler,
    function: Function,
    code: MachineCode,
    order: Vec<usize>,
    body: Vec<Allocated>,
}

fn stages() -> Stages {
    let text = "define i32 @f(ptr addrspace(5) %p, i32 %a, i32 %b) {
      %old = load i32, ptr addrspace(5) %p
      store i32 %a, ptr addrspace(5) %p
      %less = sub i32 %old, %b
      %r = mul i32 %less, 1000
      ret i32 %r
    }";
    let compiler = Compiler::new("gfx600".parse().unwrap());
    let module = read_module(&Source::new("test.ll", text), truelow_semantics::definitions(), "amdgcn").unwrap();
    let function = module.functions[0].function.clone().unwrap();
    let code = compiler.select(&function).unwrap();
    let order = schedule(&code, Strategy::DepthFirst);
    let body = allocate(&code, &order, compiler.target(), &compiler.copies).unwrap();
    Stages { compiler, function, code, order, body }
}

#[test]
fn a_schedule_may_not_drop_repeat_or_reorder_dependent_instructions() {
    let Stages { code, order, .. } = stages();
    check_schedule(&code, &order).unwrap();
    let position = |name: &str| order.iter().position(|op| code.ops[*op].op.name == name).unwrap();
    for (first, second) in [("buffer_load_dword", "buffer_store_dword"), ("v_sub_co", "v_mul_lo_u32")] {
        let mut swapped = order.clone();
        swapped.swap(position(first), position(second));
        assert!(check_schedule(&code, &swapped).is_err(), "{first} after {second}");
    }
    for index in 0..order.len() {
        assert!(check_schedule(&code, &[&order[..index], &order[index + 1..]].concat()).is_err());
        assert!(check_schedule(&code, &[&order[..=index], &order[index..]].concat()).is_err());
    }
}

#[test]
fn any_other_source_or_a_preserved_result_is_refused() {
    let Stages { compiler, code, order, body, .. } = stages();
    let is_refused = |damage: &dyn Fn(&mut Vec<Allocated>)| {
        let mut body = body.clone();
        damage(&mut body);
        check_allocation(&code, &order, &body, &compiler.copies).is_err()
    };
    assert!(!is_refused(&|_| {}));
    for (index, allocated) in body.iter().enumerate() {
        for source in 0..allocated.instruction.sources.len() {
            assert!(is_refused(
                &|body| body[index].instruction.sources[source] = Operand::Vector { first: 9, count: 1 }
            ));
        }
        assert!(is_refused(&|body| _ = body.remove(index)));
    }
    let sub = body.iter().position(|allocated| allocated.instruction.op.name == "v_sub_co").unwrap();
    assert!(is_refused(&|body| body[sub].instruction.sources.swap(0, 1)));
    assert!(is_refused(&|body| body[sub].instruction.results[1] = Operand::Pair(30)));
}

#[test]
fn text_that_differs_from_the_instructions_is_refused() {
    let Stages { compiler, function, code, body, .. } = stages();
    let text = emit::emit(&function, &code, &body, true).unwrap();
    check_assembly(&text, &body, &compiler.reader).unwrap();
    let wait = "offen";
    for (from, to) in
        [("0x3e8", "0x3e9"), ("v_sub_i32", "v_add_i32"), ("v_sub_i32", "v_sub_u32"), ("\ts_waitcnt", ";"), (wait, "")]
    {
        assert!(text.contains(from));
        assert!(check_assembly(&text.replace(from, to), &body, &compiler.reader).is_err(), "{from} as {to}");
    }
}
