//! One line of GCN's assembly: an instruction as truelow's templates read it, and what SDWA and packing add to it.

use super::listing::{first_word, number};
use crate::gcn::assembly::is_shown;
use crate::gcn::operands::{Limits, register_count};
use crate::gcn::reader::Reader;
use crate::gcn::{V0, format};
use crate::instruction::{Instruction, Operand, SourceModifiers, slots};
use crate::target::Target;
use smallvec::SmallVec;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;

const ATTRIBUTES: [&str; 8] =
    ["dst_sel", "dst_unused", "src0_sel", "src1_sel", "op_sel", "op_sel_hi", "neg_lo", "neg_hi"];

/// Some bits of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub low: u32,
    pub width: u32,
}

/// How a source reaches the instruction.
#[derive(Clone, Copy, Default)]
pub struct Approach {
    pub field: Option<Field>,
    pub is_signed: bool,
    pub modifiers: SourceModifiers,
}

/// What becomes of the bits around a result that does not fill its register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Zero,
    Sign,
    Kept,
}

/// One computation of an instruction. A packed one has two.
pub struct Pass {
    pub sources: SmallVec<[Approach; 4]>,
    pub result: Option<Field>,
}

pub struct Statement {
    pub instruction: Instruction,
    pub passes: SmallVec<[Pass; 2]>,
    pub rest: Rest,
}

fn field(name: &str) -> Option<Option<Field>> {
    let (width, index) = match name.split_once('_') {
        None => return (name == "DWORD").then_some(None),
        Some(("BYTE", index)) => (8, index),
        Some(("WORD", index)) => (16, index),
        _ => return None,
    };
    index.parse::<u32>().ok().filter(|index| *index < 32 / width).map(|index| Some(Field { low: index * width, width }))
}

fn unwrapped(text: &str) -> (Approach, &str) {
    let inside = |name: &str, text: &'_ str| text.starts_with(name) && text.ends_with(')');
    if inside("sext(", text) {
        return (Approach { is_signed: true, ..Approach::default() }, &text[5..text.len() - 1]);
    }
    let (is_negated, text) = if inside("neg(", text) { (true, &text[4..text.len() - 1]) } else { (false, text) };
    let (modifiers, text) = SourceModifiers::strip(text);
    (
        Approach {
            modifiers: SourceModifiers { negate: modifiers.negate != is_negated, ..modifiers },
            ..Approach::default()
        },
        text,
    )
}

/// A number of 16 bits as truelow writes it, where llc writes it otherwise.
fn respelled(mnemonic: &str, value: i128) -> Option<String> {
    let is_signed_field = mnemonic.starts_with("s_") && mnemonic.contains("k_") && mnemonic.ends_with("_i32");
    match value >> 15 {
        1 if is_signed_field => Some((value as i16).to_string()),
        0x1_ffff if mnemonic.contains("16") && !mnemonic.contains("32") => Some(format!("{:#x}", value as u16)),
        _ => None,
    }
}

/// Whether each operand has the right size and bank, and each constant a settled value.
fn fits(instruction: &Instruction, limits: Limits) -> bool {
    let operands = instruction.operands().zip(slots(&instruction.op)).enumerate();
    operands.into_iter().all(|(position, ((operand, _), (ty, bank)))| {
        let (is_result, is_vector) = (position < instruction.results.len(), bank == Bank::Vector && ty.width() > 1);
        match operand {
            Operand::Constant(_) if is_result || bank == Bank::Immediate => !is_result,
            Operand::Constant(value) => limits.is_inline(value, ty) || limits.literal(value, ty).is_some(),
            Operand::Registers { first, count } => {
                let is_in_bank =
                    if first >= V0 { is_vector } else { bank != Bank::Immediate && !(is_result && is_vector) };
                count == register_count(ty) && is_in_bank
            }
        }
    })
}

pub fn read(reader: &Reader, target: &Target, text: &str) -> Result<Statement, String> {
    let (mnemonic, rest) = first_word(text);
    let unreadable = || format!("`{mnemonic}` with these operands");
    let is_attribute =
        |word: &&str| *word == "clamp" || word.split_once(':').is_some_and(|(key, _)| ATTRIBUTES.contains(&key));
    let (attributes, words): (Vec<&str>, Vec<&str>) = rest.split_whitespace().partition(is_attribute);
    let attribute = |key: &str| attributes.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix(':'));
    let bit = |key: &str, index: usize| {
        attribute(key).and_then(|list| list.trim_matches(['[', ']']).split(',').nth(index)).map(|it| it != "0")
    };

    let (mut approaches, mut plain) = (Vec::new(), String::new());
    for word in words {
        let (approach, bare) = unwrapped(word.trim_end_matches(','));
        approaches.push(approach);
        let respelled = number(bare).and_then(|value| respelled(mnemonic, value));
        let bare = respelled.as_deref().unwrap_or(bare);
        plain.extend([if plain.is_empty() { "" } else { " " }, bare, if word.ends_with(',') { "," } else { "" }]);
    }
    let (is_sdwa, is_packed) = (mnemonic.ends_with("_sdwa"), mnemonic.starts_with("v_pk_"));
    let stem = ["_sdwa", "_e32", "_e64"]
        .iter()
        .fold(mnemonic, |stem, suffix| stem.trim_end_matches(suffix))
        .replace("v_pk_", "v_");
    let is_integer = !["_f16", "_f32", "_f64"].iter().any(|suffix| stem.ends_with(suffix));
    let clamps = attributes.contains(&"clamp");
    let stem = if clamps && is_integer { stem + "_clamp" } else { stem };
    let mut readings =
        ["_e64", "", "_e32"].iter().filter_map(|suffix| reader.readings(&format!("{stem}{suffix}"), &plain)).peekable();
    let is_on_target = target.has("gfx9") || !is_packed && (target.has("vi") || !is_sdwa);
    readings.peek().filter(|_| is_on_target).ok_or_else(|| format!("the instruction `{mnemonic}`"))?;
    let mut instruction = readings.flatten().find(|it| fits(it, Limits::of(target))).ok_or_else(unreadable)?;
    instruction.modifiers.clamp = clamps && !is_integer;

    // Only a form whose text has its operands in order has modifiers.
    let mut written = approaches.into_iter();
    let each = slots(&instruction.op).map(|slot| is_shown(slot).then(|| written.next()).flatten().unwrap_or_default());
    let sources: SmallVec<[Approach; 4]> = each.skip(instruction.results.len()).collect();
    let (is_short, count) = (instruction.op.result().width() == 16, sources.len());
    let half = |is_high: bool| Some(Field { low: 16 * u32::from(is_high), width: 16 });
    let pass = |choice: &str, negation: &str, is_high: bool| {
        let mut sources = sources.clone();
        for (index, source) in sources.iter_mut().enumerate() {
            source.field = half(bit(choice, index).unwrap_or(is_high));
            source.modifiers.negate ^= bit(negation, index) == Some(true);
        }
        Pass { sources, result: half(is_high) }
    };
    let is_vop3 = format::row(instruction.spelled()).name() == "vop3" && target.has("gfx9");
    let (passes, rest) = match () {
        () if is_packed && is_short => {
            ([pass("op_sel", "neg_lo", false), pass("op_sel_hi", "neg_hi", true)].into(), Rest::Kept)
        }
        () if is_sdwa => {
            let selected = |key: &str| field(attribute(key).unwrap_or("DWORD")).ok_or_else(unreadable);
            let mut sources = sources;
            for (source, key) in sources.iter_mut().zip(["src0_sel", "src1_sel"]) {
                source.field = selected(key)?;
            }
            let rest = match attribute("dst_unused") {
                Some("UNUSED_PAD") => Rest::Zero,
                Some("UNUSED_SEXT") => Rest::Sign,
                _ => Rest::Kept,
            };
            ([Pass { sources, result: selected("dst_sel")? }].into_iter().collect(), rest)
        }
        () if is_packed
            || attributes.iter().any(|word| *word != "clamp" && !(is_vop3 && word.starts_with("op_sel:"))) =>
        {
            return Err(unreadable());
        }
        () if is_vop3 && instruction.op.parameters.iter().all(|it| it.ty.width() == 16) => {
            let result = half(bit("op_sel", count) == Some(true)).filter(|_| is_short);
            ([Pass { result, ..pass("op_sel", "", false) }].into_iter().collect(), Rest::Kept)
        }
        () if attribute("op_sel").is_some() => return Err(unreadable()),
        () => ([Pass { sources, result: None }].into_iter().collect(), Rest::Zero),
    };
    let statement = Statement { instruction, passes, rest };
    let types = || statement.instruction.op.parameters.iter().map(|it| it.ty).filter(|ty| !ty.is_memory());
    let is_allowed = |(source, ty): (&Approach, Type)| {
        let takes_sign = matches!(ty, Type::Float(_)) || stem == "v_cndmask_b32" && ty == Type::I32;
        (source.modifiers == SourceModifiers::NONE || takes_sign)
            && (source.field.is_none() || matches!(ty.width(), 16 | 32))
    };
    let is_sound = statement.passes.iter().all(|pass| pass.sources.iter().zip(types()).all(is_allowed));
    is_sound.then_some(statement).ok_or_else(unreadable)
}
