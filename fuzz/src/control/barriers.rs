//! Writes a random GCN kernel `@f` whose work-items take different ways between its barriers.
//!
//! The blocks form a ring with one meeting on it. A work-item may leave the ring for any other block while it has fuel, so
//! each comes to the meeting as often as the others. There they exchange values through local memory.

use super::FEWEST_WORK_ITEMS;
use super::program::BUFFER_BYTES;
use crate::Choices;
use std::fmt::Write;

/// What each block is given, in this order.
const STATE: [&str; 4] = ["fuel", "round", "own", "sum"];

#[derive(Default)]
struct Kernel {
    /// Each block's text, without its phis.
    bodies: Vec<String>,
    /// Each edge's end, its start and what it passes.
    edges: Vec<(usize, String, [String; 4])>,
}

impl Kernel {
    /// Block `at` of the ring, which goes on to `next` or to `other`.
    fn step(&mut self, at: usize, next: usize, other: usize, choices: &mut Choices<'_>) {
        let mut text = format!(
            "  %left{at} = sub i32 %fuel{at}, 1
  %scaled{at} = mul i32 %own{at}, {}
  %mixed{at} = add i32 %scaled{at}, %sum{at}
  %more{at} = add i32 %sum{at}, {}\n",
            2 * choices.below(5000) + 1,
            choices.pick(&["%n", "1", "7"])
        );
        if next == other {
            _ = writeln!(text, "  br label %b{next}");
        } else {
            let tested = choices.pick(&[format!("%mixed{at}"), format!("%more{at}"), "%id".into(), "%n".into()]);
            _ = writeln!(
                text,
                "  %bit{at} = and i32 {tested}, {}
  %wants{at} = icmp ne i32 %bit{at}, 0
  %may{at} = icmp sgt i32 %left{at}, 0
  %leaves{at} = and i1 %wants{at}, %may{at}",
                1 << choices.below(4)
            );
            _ = match choices.below(2) {
                0 => writeln!(text, "  br i1 %leaves{at}, label %b{other}, label %b{next}"),
                _ => writeln!(
                    text,
                    "  %stays{at} = xor i1 %leaves{at}, true\n  br i1 %stays{at}, label %b{next}, label %b{other}"
                ),
            };
        }
        let passed = ["left", "round", "mixed", "more"].map(|name| format!("%{name}{at}"));
        self.edges.push((next, format!("b{at}"), passed.clone()));
        self.edges.extend((other != next).then(|| (other, format!("b{at}"), passed)));
        self.bodies.push(text);
    }

    /// The meeting. Odd and even rounds may have barriers of their own.
    fn meet(&mut self, at: usize, next: usize, choices: &mut Choices<'_>) {
        let exchange = |name: &str| {
            format!(
                "  call void @llvm.amdgcn.s.barrier()
  %{name} = load i32, ptr addrspace(3) %theirs
  call void @llvm.amdgcn.s.barrier()\n"
            )
        };
        let mut text = format!("  store i32 %own{at}, ptr addrspace(3) %mine\n");
        let mut last = format!("b{at}");
        if choices.below(3) == 1 {
            _ = writeln!(text, "  %is_odd = trunc i32 %round{at} to i1\n  br i1 %is_odd, label %odd, label %even");
            _ = writeln!(text, "odd:\n{}  br label %met", exchange("first"));
            _ = writeln!(text, "even:\n{}  br label %met", exchange("second"));
            text += "met:\n  %taken = phi i32 [ %first, %odd ], [ %second, %even ]\n";
            last = "met".to_string();
        } else {
            text += &exchange("taken");
        }
        _ = writeln!(
            text,
            "  %result = add i32 %taken, %sum{at}
  %rounds = add i32 %round{at}, 1
  %is_done = icmp eq i32 %rounds, 3
  br i1 %is_done, label %end, label %b{next}"
        );
        let fuel = (2 + choices.below(8)).to_string();
        self.edges.push((next, last, [fuel, "%rounds".into(), "%result".into(), format!("%sum{at}")]));
        self.bodies.push(text);
    }
}

pub fn kernel(choices: &mut Choices<'_>) -> String {
    let count = 2 + choices.below(8);
    let meeting = choices.below(count);
    let mut kernel = Kernel::default();
    kernel.edges.push((0, "entry".to_string(), ["6", "0", "%id", "%n"].map(String::from)));
    for at in 0..count {
        let next = (at + 1) % count;
        if at == meeting {
            kernel.meet(at, next, choices);
        } else {
            kernel.step(at, next, choices.below(count), choices);
        }
    }
    let mut text = format!(
        "@cells = addrspace(3) global [128 x i32] poison
define amdgpu_kernel void @f(ptr addrspace(1) %all, i32 %n) {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %neighbour = add i32 %id, 1
  %partner = urem i32 %neighbour, {FEWEST_WORK_ITEMS}
  %mine = getelementptr i32, ptr addrspace(3) @cells, i32 %id
  %theirs = getelementptr i32, ptr addrspace(3) @cells, i32 %partner
  br label %b0\n"
    );
    for (at, body) in kernel.bodies.iter().enumerate() {
        _ = writeln!(text, "b{at}:");
        for (index, name) in STATE.iter().enumerate() {
            let entering = kernel.edges.iter().filter(|(to, ..)| *to == at);
            let edges: Vec<String> =
                entering.map(|(_, from, passed)| format!("[ {}, %{from} ]", passed[index])).collect();
            _ = writeln!(text, "  %{name}{at} = phi i32 {}", edges.join(", "));
        }
        text += body;
    }
    format!(
        "{text}end:
  %buffer = getelementptr [{BUFFER_BYTES} x i8], ptr addrspace(1) %all, i32 %id
  store i32 %result, ptr addrspace(1) %buffer
  ret void
}}\n"
    )
}
