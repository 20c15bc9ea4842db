//! One line of x86's assembly, brought to a text that truelow's own forms read.
//!
//! Where a form has no place for an operand in memory, a register that the line does not name stands in for it.

use super::listing::{first_word, number};
use crate::target::Target;
use crate::x86::assembly::{GENERAL, read_as};
use crate::x86::form::{Form, forms};
use crate::x86::format::Word;
use crate::x86::{Class, Instruction};
use rustc_hash::FxHashMap;
use std::sync::Arc;

const IN_MEMORY: &str = "0(%rsp)";

/// Mnemonics, without their `v`, that do the same to the bits when there is no mask.
#[rustfmt::skip]
const SYNONYMS: [(&str, &str); 22] = [
    ("andpd", "andps"), ("andnpd", "andnps"), ("orpd", "orps"), ("xorpd", "xorps"), ("movapd", "movaps"),
    ("movdqa", "movaps"), ("movdqa32", "movaps"), ("movdqa64", "movaps"), ("movupd", "movups"), ("movdqu", "movups"),
    ("movdqu32", "movups"), ("movdqu64", "movups"), ("pblendd", "blendps"), ("permpd", "permq"), ("permps", "permd"),
    ("perm2i128", "perm2f128"), ("broadcastsd", "pbroadcastq"), ("broadcastss", "pbroadcastd"), ("extractps", "pextrd"),
    ("movhps", "movhpd"), ("broadcasti128", "broadcastf128"), ("movabsq", "movq"),
];

#[rustfmt::skip]
const PREDICATES: [&str; 32] = [
    "eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true",
    "eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s", "eq_us", "nge_uq", "ngt_uq", "false_os",
    "neq_os", "ge_oq", "gt_oq", "true_us",
];

pub struct Address<'a> {
    /// A label comes with `%rip`.
    pub label: Option<&'a str>,
    pub offset: i64,
    pub base: Option<u8>,
    /// With its shift.
    pub index: Option<(u8, u32)>,
}

pub enum Action {
    Compute(Instruction),
    /// Stores this many bits of a vector register, from this one on.
    StorePart {
        register: u8,
        low: u32,
        bits: u32,
    },
}

pub struct Statement<'a> {
    pub action: Action,
    pub address: Option<Address<'a>>,
    /// The register that stands for the operand in memory.
    pub stand_in: Option<(Class, u8)>,
}

pub struct Reader(FxHashMap<String, Vec<Arc<Form>>>);

pub fn general_register(text: &str) -> Option<u8> {
    GENERAL[3].iter().position(|name| Some(*name) == text.trim().strip_prefix('%')).map(|number| number as u8)
}

fn address(text: &str) -> Option<Address<'_>> {
    let (displacement, registers) = text.strip_suffix(')')?.rsplit_once('(')?;
    if registers == "%rip" {
        let split = displacement
            .rfind(['+', '-'])
            .and_then(|at| Some((at, number(displacement[at..].trim_start_matches('+'))?)));
        let (end, offset) = split.unwrap_or((displacement.len(), 0));
        return Some(Address {
            label: Some(displacement[..end].trim_matches('"')),
            offset: offset as i64,
            base: None,
            index: None,
        });
    }
    let offset = if displacement.is_empty() { 0 } else { i32::try_from(number(displacement)?).ok()?.into() };
    let (base, index) = match registers.split(',').collect::<Vec<_>>()[..] {
        [base] => (base, None),
        [base, index] => (base, Some((general_register(index)?, 0))),
        [base, index, scale] => {
            (base, Some((general_register(index)?, ["1", "2", "4", "8"].iter().position(|it| *it == scale)? as u32)))
        }
        _ => return None,
    };
    Some(Address {
        label: None,
        offset,
        base: if base.is_empty() { None } else { Some(general_register(base)?) },
        index,
    })
}

fn split_operands(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_boundary = |c: char| {
        (depth, is_quoted) = (depth + i32::from(c == '(') - i32::from(c == ')'), is_quoted != (c == '"'));
        c == ',' && depth == 0 && !is_quoted
    };
    text.split(is_boundary).map(str::trim).filter(|operand| !operand.is_empty()).collect()
}

/// The other ways to write an instruction: each a mnemonic, and an immediate to put first.
fn spellings(mnemonic: &str, operands: &[String]) -> Vec<(String, Option<usize>)> {
    let (prefix, stem) = mnemonic.split_at(usize::from(mnemonic.starts_with('v')));
    let is_masked = operands.last().is_some_and(|last| last.ends_with('}'));
    let synonym = SYNONYMS
        .iter()
        .filter(|(name, _)| *name == stem && !is_masked)
        .map(|(_, other)| (format!("{prefix}{other}"), None));
    let mut all: Vec<_> = [(mnemonic.to_string(), None)].into_iter().chain(synonym).collect();
    for (start, predicates) in
        [("cmp", &PREDICATES[..]), ("pcmp", &PREDICATES[..7]), ("pcom", &["lt", "le", "gt", "ge", "eq", "neq"])]
    {
        for (position, predicate) in predicates.iter().enumerate() {
            let rest = stem.strip_prefix(start).and_then(|rest| rest.strip_prefix(predicate));
            all.extend(
                rest.filter(|rest| (1..=2).contains(&rest.len()))
                    .map(|rest| (format!("{prefix}{start}{rest}"), Some(position))),
            );
        }
    }
    if stem.starts_with("cvt") && stem.contains("si2s") {
        all.extend(
            ["l", "q"]
                .map(|size| (format!("{mnemonic}{size}"), None))
                .into_iter()
                .filter(|_| operands[..1] != [IN_MEMORY]),
        );
    }
    let is_by_one =
        operands.len() == 1 && ["shl", "shr", "sar", "rol", "ror"].iter().any(|name| stem.starts_with(name));
    all.extend(is_by_one.then(|| (mnemonic.to_string(), Some(1))));
    all
}

impl Reader {
    /// A definition that says what becomes of the flags comes before the one that rules use.
    pub fn new(target: &Target) -> Self {
        let all = crate::foreign_definitions().signatures().into_iter().filter_map(|signature| signature.instruction());
        let mut all: Vec<_> = all.filter(|op| op.is_x86_instruction() && op.memory.is_none()).collect();
        all.sort_by_key(|op| crate::definitions().instruction(&op.name).is_some());
        let mut table: FxHashMap<String, Vec<Arc<Form>>> = FxHashMap::default();
        all.iter()
            .flat_map(|op| forms(op, target))
            .for_each(|form| table.entry(form.mnemonic.clone()).or_default().push(form));
        Self(table)
    }

    fn instruction(&self, mnemonic: &str, operands: &[String]) -> Option<Instruction> {
        spellings(mnemonic, operands).into_iter().find_map(|(mnemonic, first)| {
            let written: Vec<String> =
                first.map(|number| format!("${number}")).into_iter().chain(operands.iter().cloned()).collect();
            // An immediate may be written with or without a sign.
            let text = |wrapped: fn(i128) -> i128| {
                let operand = |text: &String| {
                    text.strip_prefix('$').and_then(number).map_or(text.clone(), |it| format!("${}", wrapped(it)))
                };
                format!("{mnemonic} {}", written.iter().map(operand).collect::<Vec<_>>().join(", "))
            };
            let signed: fn(i128) -> i128 = if mnemonic.ends_with('q') {
                |it| (it as i64).into()
            } else {
                |it| if it >> 32 == 0 { (it as i32).into() } else { it }
            };
            let texts = [text(signed), text(|it| if (-128..0).contains(&it) { it + 256 } else { it })];
            let takes_all = |form: &&Arc<Form>| written.is_empty() == form.words.has(Word::Bare);
            self.0
                .get(&mnemonic)?
                .iter()
                .filter(takes_all)
                .find_map(|form| texts.iter().find_map(|text| read_as(form, text)))
        })
    }

    pub fn read<'a>(&self, text: &'a str) -> Result<Statement<'a>, String> {
        let (mnemonic, rest) = first_word(text);
        let unreadable =
            || match spellings(mnemonic, &[String::new()]).iter().any(|(name, _)| self.0.contains_key(name)) {
                true => format!("`{mnemonic}` with these operands"),
                false => format!("the instruction `{mnemonic}`"),
            };
        let written = split_operands(rest);
        let place = written.iter().position(|operand| operand.ends_with(')'));
        let address = place.map(|at| address(written[at]).ok_or_else(unreadable)).transpose()?;
        let with = |stand_in: &str| -> Vec<String> {
            written
                .iter()
                .enumerate()
                .map(|(at, operand)| if Some(at) == place { stand_in } else { operand }.to_string())
                .collect()
        };
        let is_last = place.is_some_and(|at| at + 1 == written.len());
        let part = match mnemonic.trim_start_matches('v') {
            "movss" | "movd" => Some((0, 32)),
            "movsd" | "movq" | "movlps" | "movlpd" => Some((0, 64)),
            "movhps" | "movhpd" => Some((64, 64)),
            _ => None,
        };
        if let (Some((low, bits)), [from, _], true) = (part, &written[..], is_last)
            && let Some(Ok(register @ 0..16)) = from.strip_prefix("%xmm").map(str::parse)
        {
            return Ok(Statement { action: Action::StorePart { register, low, bits }, address, stand_in: None });
        }
        if let Some(instruction) = self.instruction(mnemonic, &with(IN_MEMORY)) {
            return Ok(Statement { action: Action::Compute(instruction), address, stand_in: None });
        }
        // A suffix gives the size of a source that is wider than its result.
        let sized = [('x', "%xmm"), ('y', "%ymm")]
            .into_iter()
            .find_map(|(suffix, name)| Some((mnemonic.strip_suffix(suffix)?, name)));
        let (mnemonic, names) = match sized.filter(|_| mnemonic.contains("cvt") && place == Some(0)) {
            Some((mnemonic, name)) => (mnemonic, vec![name]),
            None if is_last => (mnemonic, vec!["%xmm", "%ymm", "%zmm"]),
            None => return Err(unreadable()),
        };
        let free = (8..16)
            .find(|number: &u8| !text.contains(&format!("mm{number}")) && !text.contains(&format!("%r{number}")))
            .ok_or_else(unreadable)?;
        let general =
            GENERAL.iter().filter(|_| is_last).map(|names| (Class::General, format!("%{}", names[usize::from(free)])));
        let mut stand_ins = general.chain(names.iter().map(|name| (Class::Vector, format!("{name}{free}"))));
        let found = stand_ins.find_map(|(class, name)| Some((class, self.instruction(mnemonic, &with(&name))?)));
        let (class, instruction) =
            found.filter(|(_, instruction)| !instruction.form.words.has(Word::Address)).ok_or_else(unreadable)?;
        Ok(Statement { action: Action::Compute(instruction), address, stand_in: Some((class, free)) })
    }
}
