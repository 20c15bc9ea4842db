//! Mnemonics that do the same to the bits as one that has a definition.

use super::operands::{Operands, Written};
use crate::target::Target;

/// Without their `v`, and for when there is no mask. Each has the feature that it needs beyond the other's, and the registers
/// that it can have.
#[rustfmt::skip]
const UNMASKED: [(&str, &str, &str, &str); 30] = [
    ("andpd", "andps", "x86", "xy"), ("andnpd", "andnps", "x86", "xy"), ("orpd", "orps", "x86", "xy"),
    ("xorpd", "xorps", "x86", "xy"), ("movapd", "movaps", "x86", "xyz"), ("movdqa", "movaps", "x86", "xy"),
    ("movupd", "movups", "x86", "xyz"), ("movdqu", "movups", "x86", "xy"), ("pblendd", "blendps", "avx2", "xy"),
    ("movdqa32", "movaps", "avx512f", "xyz"), ("movdqa64", "movaps", "avx512f", "xyz"),
    ("movdqu32", "movups", "avx512f", "xyz"), ("movdqu64", "movups", "avx512f", "xyz"),
    ("permpd", "permq", "x86", "yz"), ("permps", "permd", "x86", "yz"), ("perm2i128", "perm2f128", "avx2", "y"),
    ("broadcastsd", "pbroadcastq", "x86", "yz"), ("broadcastss", "pbroadcastd", "x86", "xyz"),
    ("extractps", "pextrd", "x86", "x"), ("movhps", "movhpd", "x86", "x"),
    ("broadcasti128", "broadcastf128", "avx2", "y"), ("movabsq", "movq", "x86", ""),
    ("extracti32x8", "extracti64x4", "avx512dq", "z"), ("extractf32x8", "extracti64x4", "avx512dq", "z"),
    ("extracti64x2", "extracti32x4", "avx512dq", "yz"), ("extractf64x2", "extracti32x4", "avx512dq", "yz"),
    ("inserti32x8", "inserti64x4", "avx512dq", "z"), ("insertf32x8", "inserti64x4", "avx512dq", "z"),
    ("inserti64x2", "inserti32x4", "avx512dq", "yz"), ("insertf64x2", "inserti32x4", "avx512dq", "yz"),
];

/// The same for EVEX encodings whose lanes are of one size, so that a mask and a broadcast mean the same to both.
#[rustfmt::skip]
const IN_EVEX: [(&str, &str, &str, &str); 29] = [
    ("andps", "pandd", "avx512dq", "xyz"), ("andpd", "pandq", "avx512dq", "xyz"),
    ("andnps", "pandnd", "avx512dq", "xyz"), ("andnpd", "pandnq", "avx512dq", "xyz"),
    ("orps", "pord", "avx512dq", "xyz"), ("orpd", "porq", "avx512dq", "xyz"),
    ("xorps", "pxord", "avx512dq", "xyz"), ("xorpd", "pxorq", "avx512dq", "xyz"),
    ("blendmps", "pblendmd", "x86", "xyz"), ("blendmpd", "pblendmq", "x86", "xyz"),
    ("movdqa32", "movaps", "x86", "xyz"), ("movdqa64", "movapd", "x86", "xyz"),
    ("movdqu32", "movups", "x86", "xyz"), ("movdqu64", "movapd", "x86", "xyz"), ("movupd", "movapd", "x86", "xyz"),
    ("extractf32x4", "extracti32x4", "x86", "yz"), ("extractf64x4", "extracti64x4", "x86", "z"),
    ("insertf32x4", "inserti32x4", "x86", "yz"), ("insertf64x4", "inserti64x4", "x86", "z"),
    ("permt2ps", "permt2d", "x86", "xyz"), ("permt2pd", "permt2q", "x86", "xyz"),
    ("permi2ps", "permi2d", "x86", "xyz"), ("permi2pd", "permi2q", "x86", "xyz"),
    ("permps", "permd", "x86", "yz"), ("permpd", "permq", "x86", "yz"),
    ("broadcastss", "pbroadcastd", "x86", "xyz"), ("broadcastsd", "pbroadcastq", "x86", "yz"),
    ("shufi32x4", "shuff32x4", "x86", "z"), ("shufi64x2", "shuff64x2", "x86", "z"),
];

pub struct Synonym {
    pub mnemonic: String,
    /// Only its EVEX forms are meant.
    pub is_evex: bool,
}

/// Each mnemonic with its synonym, both without their `v`.
pub fn pairs() -> impl Iterator<Item = (&'static str, &'static str)> {
    UNMASKED.iter().chain(&IN_EVEX).map(|(name, other, ..)| (*name, *other))
}

/// What `mnemonic` may stand for with these operands. `stand_in` takes the place of the one in memory.
pub fn synonyms(target: &Target, mnemonic: &str, operands: &Operands<'_>, stand_in: &str) -> Vec<Synonym> {
    let (prefix, stem) = mnemonic.split_at(usize::from(mnemonic.starts_with('v')));
    let unmasked = UNMASKED.iter().filter(|_| operands.masking.is_none()).map(|row| (row, false));
    let in_evex = IN_EVEX.iter().filter(|_| !prefix.is_empty()).map(|row| (row, true));
    let mut found = Vec::new();
    for ((_, other, feature, registers), is_evex) in unmasked.chain(in_evex).filter(|((name, ..), _)| *name == stem) {
        let words = operands.list.iter().filter_map(|it| if let Written::Word(word) = it { Some(*word) } else { None });
        let words: Vec<&str> = words.chain([stand_in].into_iter().filter(|it| it.starts_with('%'))).collect();
        let widest = ['z', 'y', 'x'].into_iter().find(|it| words.iter().any(|word| word[1..].starts_with(*it)));
        let is_written_so = match stem {
            "movabsq" => matches!(operands.list[..], [Written::Immediate(_), Written::Word(_)]) && prefix.is_empty(),
            "broadcastsd" | "broadcastss" if words.iter().any(|word| !word.contains("mm")) => false,
            _ if prefix.is_empty() && *feature != "x86" => false,
            _ => widest.is_some_and(|widest| registers.contains(widest)),
        };
        let needs_short_forms = *feature == "avx512f" && widest != Some('z');
        if is_written_so && target.has(feature) && (!needs_short_forms || target.has("avx512vl")) {
            found.push(Synonym { mnemonic: format!("{prefix}{other}"), is_evex });
        }
    }
    found
}
