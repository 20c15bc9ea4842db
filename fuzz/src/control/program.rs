//! Writes a random function `@f` with branches, loops and switches. Its graph may be irreducible, and it always ends.
//!
//! Its first parameter points to a buffer. On GCN each work-item has a buffer of its own.

use super::values::{Family, SCRATCH_SLOTS, SLOT, Ty, Value, Writer, float, int};
use crate::Choices;
use std::fmt::Write;
use truelow_lowerings::Target;

/// The most values that a return stores.
const MAX_OUTPUTS: usize = 248;
pub const BUFFER_BYTES: usize = (SCRATCH_SLOTS + MAX_OUTPUTS) * SLOT;
/// How many blocks may run before no branch goes backwards any more.
const FUEL: i64 = 20;
const MAX_CASES: usize = 12;

const HELPER: &str = "define signext i8 @helper(i64 %a, ptr %p) {
  %old = load i8, ptr %p\n  store i64 %a, ptr %p\n  ret i8 %old\n}\n";

/// The second has a frame, lanes that part, values that outlive a call, and arguments on the stack.
const GCN_HELPERS: &str = "define signext i8 @helper(i64 %a, ptr addrspace(1) %p) {
  %old = load i8, ptr addrspace(1) %p\n  store i64 %a, ptr addrspace(1) %p\n  ret i8 %old\n}
define internal <2 x i64> @crowded([30 x i32] %unused, i64 %a, ptr addrspace(1) %p) {
entry:\n  %cell = alloca i64, addrspace(5)\n  store volatile i64 %a, ptr addrspace(5) %cell
  %odd = trunc i64 %a to i1\n  br i1 %odd, label %call, label %end
call:\n  %next = add i64 %a, 9\n  %old = call signext i8 @helper(i64 %next, ptr addrspace(1) %p)
  %wide = sext i8 %old to i64\n  %sum = add i64 %wide, %a\n  br label %end
end:\n  %found = phi i64 [ %sum, %call ], [ 5, %entry ]\n  %kept = load volatile i64, ptr addrspace(5) %cell
  %low = insertelement <2 x i64> poison, i64 %found, i32 0\n  %both = insertelement <2 x i64> %low, i64 %kept, i32 1
  ret <2 x i64> %both\n}\n";

const SCALARS: [Ty; 8] = [int(32), int(1), int(8), int(16), int(64), float(32), float(64), float(16)];
const SHORT_VECTORS: [Ty; 5] =
    [int(32).times(4), int(16).times(2), int(8).times(4), float(32).times(3), int(64).times(2)];
#[rustfmt::skip]
const X86_VECTORS: [Ty; 13] = [
    int(1).times(4), int(1).times(8), int(1).times(16), int(8).times(16), int(16).times(8), int(8).times(32),
    int(32).times(8), int(32).times(16), int(16).times(32), float(32).times(4), float(32).times(8), float(64).times(4),
    float(64).times(8),
];

#[derive(Default)]
struct Block {
    /// The first lies ahead, and is taken once the fuel is used up.
    successors: Vec<usize>,
    /// The first is the fuel.
    phis: Vec<Value>,
    text: String,
    values: Vec<Value>,
    /// For each of its successors, what it passes to each phi.
    passed: Vec<(usize, Vec<Value>)>,
}

/// More values than there are registers.
#[derive(Clone, Copy)]
struct Crowd {
    ty: Ty,
    count: usize,
    is_uniform: bool,
    /// They are phis of every block, rather than values of the first.
    are_phis: bool,
}

struct Plan {
    family: Family,
    is_kernel: bool,
    /// Its branches may depend on the work-item.
    may_diverge: bool,
    types: Vec<Ty>,
    crowds: Vec<Crowd>,
    result: Ty,
}

/// Whether every path from the first block to `block` passes `through`.
fn dominates(blocks: &[Block], through: usize, block: usize) -> bool {
    let (mut seen, mut pending) = (vec![through], vec![0]);
    while let Some(next) = pending.pop() {
        if !seen.contains(&next) {
            seen.push(next);
            pending.extend(&blocks[next].successors);
        }
    }
    !seen.contains(&block)
}

/// Block 0 is the entry. Each is followed by the next, except for the last few, which return.
fn graph(most_cases: usize, choices: &mut Choices<'_>) -> Vec<Block> {
    let (inner, exits) = (2 + choices.below(7), 1 + choices.below(3));
    let mut blocks: Vec<Block> = (0..inner + exits).map(|_| Block::default()).collect();
    for (number, block) in blocks.iter_mut().enumerate().take(inner) {
        let others = choices.pick(&[1, 1, 1, 0, 2, 3, 7, MAX_CASES - exits]).min(most_cases);
        block.successors.push(number + 1);
        block.successors.extend((0..others).map(|_| 1 + choices.below(inner + exits - 1)));
    }
    for exit in inner + 1..inner + exits {
        blocks[choices.below(inner)].successors.push(exit);
    }
    blocks
}

impl Plan {
    fn new(target: &Target, choices: &mut Choices<'_>) -> Self {
        let family = match target.architecture() {
            "x86_64" => Family::X86,
            "amdgcn" => Family::Gcn,
            _ => Family::Ptx,
        };
        let mut all = [&SCALARS[..], &SCALARS, &SHORT_VECTORS].concat();
        if family != Family::Gcn {
            all.push(int(128));
        }
        if family == Family::X86 {
            all.extend(X86_VECTORS);
            all.retain(|ty| *ty != float(16) || target.has("f16c"));
        }
        let types: Vec<Ty> = (0..1 + choices.below(5)).map(|_| choices.pick(&all)).collect();
        let kinds: &[(Ty, usize, bool)] = match family {
            Family::X86 => &[(int(64), 16, true), (int(32).times(4), 18, true), (types[0], 18, true)],
            Family::Gcn => &[(int(32), 104, true), (int(32), 66, false), (int(64), 36, false), (int(1), 54, false)],
            Family::Ptx => &[],
        };
        let mut crowds = Vec::new();
        for &(ty, count, is_uniform) in kinds {
            if choices.below(if family == Family::Gcn { 24 } else { 8 }) == 1 {
                crowds.push(Crowd { ty, count: count + choices.below(6), is_uniform, are_phis: choices.below(3) == 1 });
            }
        }
        let is_kernel = family == Family::Gcn && choices.below(4) != 1;
        let may_diverge = family == Family::Gcn && choices.below(4) != 1;
        Self { family, is_kernel, may_diverge, result: choices.pick(&types), types, crowds }
    }

    fn phis(&self, block: usize, choices: &mut Choices<'_>) -> Vec<Value> {
        let mut kinds = vec![(int(32), true)];
        for crowd in self.crowds.iter().filter(|crowd| crowd.are_phis) {
            kinds.extend(std::iter::repeat_n((crowd.ty, crowd.is_uniform), crowd.count));
        }
        for _ in 0..choices.below(6) {
            kinds.push((choices.pick(&self.types), self.family != Family::Gcn || choices.below(2) == 0));
        }
        let phi = |(index, (ty, is_uniform))| Value { ty, name: format!("%phi{block}.{index}"), is_uniform };
        kinds.into_iter().enumerate().map(phi).collect()
    }

    /// Writes the header, and makes the parameters and the pointers known.
    fn header(&self, writer: &mut Writer<'_, '_>) -> String {
        let (pointer, is_uniform) = (self.family.pointer(), self.family != Family::Gcn || self.is_kernel);
        let types = [int(32), int(64)].into_iter().chain(self.types.iter().copied());
        writer.values.extend(types.enumerate().map(|(index, ty)| Value { ty, name: format!("%a{index}"), is_uniform }));
        let parameters: String = writer.values.iter().map(|value| format!(", {value}")).collect();
        if self.is_kernel {
            writer.text += "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n";
            for (own, all) in [("%buffer", "%all"), ("%same", "%again")] {
                _ = writeln!(writer.text, "  {own} = getelementptr [{BUFFER_BYTES} x i8], {pointer} {all}, i32 %id");
            }
            writer.values.push(Value { ty: int(32), name: "%id".to_string(), is_uniform: false });
            let attribute = r#""amdgpu-flat-work-group-size"="1,1024""#;
            return format!(
                "declare i32 @llvm.amdgcn.workitem.id.x()\n\
                 define amdgpu_kernel void @f({pointer} %all, {pointer} %again{parameters}) {attribute}"
            );
        }
        if self.family == Family::Ptx {
            writer.text += "  %same = addrspacecast ptr addrspace(1) %global to ptr\n";
            return format!("{HELPER}define {} @f(ptr %buffer, ptr addrspace(1) %global{parameters})", self.result);
        }
        format!("define {} @f({pointer} %buffer, {pointer} %same{parameters})", self.result)
    }

    /// The values of the crowds that `are_phis`, or of the others, in the first block.
    fn gather(&self, are_phis: bool, writer: &mut Writer<'_, '_>) -> Vec<Value> {
        let mut values = Vec::new();
        for crowd in self.crowds.iter().filter(|crowd| crowd.are_phis == are_phis) {
            for number in 0..crowd.count {
                if self.family == Family::Gcn && crowd.is_uniform {
                    let operand = writer.operand(crowd.ty, true);
                    values.push(writer.binary("mul", &operand, &Writer::constant(crowd.ty, 1001 + 2 * number as i64)));
                } else {
                    values.push(writer.load_numbered(crowd.ty, number));
                }
            }
        }
        values
    }

    /// Stores the values that have lived long, and some others.
    fn leave(&self, lasting: impl Iterator<Item = Value>, writer: &mut Writer<'_, '_>) {
        let mut outputs: Vec<Value> = (0..4).map(|_| writer.choices.pick(&writer.values)).collect();
        outputs.extend(lasting);
        for (number, value) in outputs.iter().take(MAX_OUTPUTS).enumerate() {
            // A comparison of wide vectors may have left one that no place has room for.
            if value.ty.lanes * value.ty.bits.div_ceil(8) as usize <= SLOT {
                writer.output(value, number);
            }
        }
        let result = if self.is_kernel { "void".to_string() } else { writer.result(self.result).to_string() };
        _ = writeln!(writer.text, "  ret {result}");
    }

    /// The work-item's own bits are mixed into some values, so that lanes really part.
    fn tested(&self, ty: Ty, writer: &mut Writer<'_, '_>) -> Value {
        if !self.may_diverge || writer.choices.below(3) == 0 {
            return writer.operand(ty, true);
        }
        let (any, number) = (writer.operand(ty, false), writer.choices.below(SCRATCH_SLOTS));
        let own = writer.load_numbered(ty, number);
        writer.binary("xor", &any, &own)
    }

    /// `has_fuel` is needed where a successor lies behind.
    fn branch(&self, [ahead, other]: [usize; 2], has_fuel: Option<Value>, writer: &mut Writer<'_, '_>) {
        let compared = writer.choices.pick(&self.types).times(1);
        let mut condition = if writer.choices.below(3) == 0 || self.may_diverge && writer.choices.below(2) == 0 {
            self.tested(int(1), writer)
        } else {
            writer.comparison(compared, !self.may_diverge)
        };
        let mut labels = [other, ahead];
        match (has_fuel, writer.choices.below(3)) {
            (Some(has_fuel), 0) => condition = has_fuel,
            (Some(has_fuel), _) => condition = writer.binary("and", &condition, &has_fuel),
            (None, _) => {}
        }
        if writer.choices.below(2) == 1 {
            condition = writer.binary("xor", &condition, &Writer::constant(int(1), -1));
            labels.reverse();
        }
        _ = writeln!(writer.text, "  br {condition}, label %b{}, label %b{}", labels[0], labels[1]);
    }

    /// The cases are evenly spaced. Where they cover every value that is tested, the default may be unreachable.
    fn switch(&self, successors: &[usize], has_fuel: Option<Value>, writer: &mut Writer<'_, '_>) {
        let ty = int(writer.choices.pick(&[32, 8, 16, 64]));
        let first = writer.choices.pick(&[0, 0, -3, 100, 0x7fff_fffa, 0x1234_5678_9abc]);
        let (stride, any) = (writer.choices.pick(&[1, 1, 3, 1001]), self.tested(ty, writer));
        let mut index =
            writer.binary("and", &any, &Writer::constant(ty, successors.len().next_power_of_two() as i64 - 1));
        if let Some(has_fuel) = has_fuel {
            index = writer.select(&has_fuel, &index, &Writer::constant(ty, 0));
        }
        let scaled = writer.binary("mul", &index, &Writer::constant(ty, stride));
        let tested = writer.binary("add", &scaled, &Writer::constant(ty, first));
        let is_covered = successors.len().is_power_of_two() && writer.choices.below(2) == 1;
        let default = if is_covered { "%never".to_string() } else { format!("%b{}", successors[0]) };
        _ = writeln!(writer.text, "  switch {tested}, label {default} [");
        for (index, to) in (0..).zip(successors).skip(usize::from(!is_covered)) {
            _ = writeln!(writer.text, "    {}, label %b{to}", Writer::constant(ty, first + stride * index));
        }
        writer.text += "  ]\n";
    }

    /// Ends block `number`, and gives what it passes on. `crowd` is what the phis of the crowds have there.
    fn pass_on(
        &self,
        blocks: &[Block],
        number: usize,
        crowd: &[Value],
        writer: &mut Writer<'_, '_>,
    ) -> Vec<(usize, Vec<Value>)> {
        let successors = &blocks[number].successors;
        let fuel = match blocks[number].phis.first() {
            Some(fuel) => writer.binary("sub", fuel, &Writer::constant(int(32), 1)),
            None => Writer::constant(int(32), FUEL),
        };
        let mut passed: Vec<(usize, Vec<Value>)> = Vec::new();
        for &to in successors {
            if passed.iter().all(|(earlier, _)| *earlier != to) {
                let mut values = [std::slice::from_ref(&fuel), crowd].concat();
                // A rotation makes a cycle of copies.
                let alike = |a: &Value, b: &Value| (a.ty, a.is_uniform) == (b.ty, b.is_uniform);
                values[1..].chunk_by_mut(alike).for_each(|run| run.rotate_left(writer.choices.below(3).min(run.len())));
                for phi in &blocks[to].phis[values.len()..] {
                    values.push(writer.operand(phi.ty, phi.is_uniform));
                }
                passed.push((to, values));
            }
        }
        let goes_back = successors.iter().any(|to| *to <= number);
        let has_fuel = goes_back.then(|| writer.compare("icmp sgt", &fuel, &Writer::constant(int(32), 0)));
        match successors[..] {
            [ahead] => _ = writeln!(writer.text, "  br label %b{ahead}"),
            [ahead, other] if writer.choices.below(8) != 1 => self.branch([ahead, other], has_fuel, writer),
            _ => self.switch(successors, has_fuel, writer),
        }
        passed
    }
}

fn write_block(text: &mut String, blocks: &[Block], number: usize) {
    _ = writeln!(text, "b{number}:");
    for (index, phi) in blocks[number].phis.iter().enumerate() {
        let mut edges = Vec::new();
        for (from, block) in blocks.iter().enumerate() {
            let Some((_, passed)) = block.passed.iter().find(|(to, _)| *to == number) else { continue };
            let count = block.successors.iter().filter(|to| **to == number).count();
            edges.extend(std::iter::repeat_n(format!("[ {}, %b{from} ]", passed[index].name), count));
        }
        _ = writeln!(text, "  {} = phi {} {}", phi.name, phi.ty, edges.join(", "));
    }
    *text += &blocks[number].text;
}

/// The text of a module for `target`. On a GPU it also has atomic updates, volatile accesses and calls.
pub fn program(target: &Target, choices: &mut Choices<'_>) -> String {
    let plan = Plan::new(target, choices);
    // A function that is no kernel has registers for only so many sets of waiting lanes.
    let mut blocks = graph(if plan.may_diverge && !plan.is_kernel { 3 } else { MAX_CASES }, choices);
    for (number, block) in blocks.iter_mut().enumerate().skip(1) {
        block.phis = plan.phis(number, choices);
    }
    let crowded: usize = plan.crowds.iter().filter(|crowd| crowd.are_phis).map(|crowd| crowd.count).sum();
    let (mut text, mut lasting) = (String::new(), Vec::new());
    for number in 0..blocks.len() {
        let dominator = (0..number).rev().find(|earlier| dominates(&blocks, *earlier, number));
        let mut values = dominator.map(|it| blocks[it].values.clone()).unwrap_or_default();
        values.extend_from_slice(&blocks[number].phis);
        let mut writer =
            Writer { family: plan.family, choices, prefix: format!("v{number}"), text: String::new(), values };
        let crowd = if number == 0 {
            text = plan.header(&mut writer) + " {\n";
            lasting = plan.gather(false, &mut writer);
            plan.gather(true, &mut writer)
        } else {
            blocks[number].phis[1..=crowded].to_vec()
        };
        for _ in 0..writer.choices.below(6) {
            let ty = writer.choices.pick(&plan.types);
            writer.instruction(ty);
        }
        if blocks[number].successors.is_empty() {
            plan.leave(blocks[number].phis.iter().chain(&lasting).cloned(), &mut writer);
        } else {
            blocks[number].passed = plan.pass_on(&blocks, number, &crowd, &mut writer);
        }
        blocks[number].text = writer.text;
        blocks[number].values = writer.values;
    }
    (0..blocks.len()).for_each(|number| write_block(&mut text, &blocks, number));
    let never = if text.contains("%never") { "never:\n  unreachable\n" } else { "" };
    let helpers = if plan.family == Family::Gcn && text.contains(" signext i8 @") || text.contains("@crowded") {
        GCN_HELPERS
    } else {
        ""
    };
    format!("; {target}\n{text}{never}}}\n{helpers}")
}
