//! Instructions that are others in disguise. Each is given as the texts of its parts, which read their sources before any
//! writes its result. Sources: AMD's manuals for CDNA 3 and RDNA 4.

use crate::gcn::parse::computation::Written;
use crate::gcn::tokens::{integer, register_name, registers};
use crate::gcn::{EXEC, VCC};
use crate::listing::first_word;

/// `None` for any other instruction. A mask has `mask_words` registers.
pub fn parts(text: &str, mask_words: u16) -> Option<Vec<String>> {
    let (mnemonic, rest) = first_word(text);
    let written = Written::split(mnemonic, rest);
    match mnemonic {
        "v_pk_add_f32" | "v_pk_mul_f32" | "v_pk_fma_f32" => packed(&written),
        "v_pk_mov_b32" => packed_move(&written),
        _ if mnemonic.starts_with("v_dual_") => text.split(" :: ").map(|half| dual_half(half, mask_words)).collect(),
        _ if mnemonic.starts_with("ds_") => two_addresses(&written),
        _ => None,
    }
}

/// RDNA's comparison that sets only EXEC, as a plain one.
pub fn comparison_into_exec(text: &str, mask_words: u16) -> Option<String> {
    let (mnemonic, rest) = first_word(text);
    let (test, _) = mnemonic.strip_prefix("v_cmpx_")?.rsplit_once("_e")?;
    Some(format!("v_cmp_{test}_e64 {}, {rest}", register_name(EXEC, mask_words)))
}

fn dual_half(text: &str, mask_words: u16) -> Option<String> {
    let plain = format!("v_{}", text.strip_prefix("v_dual_")?);
    Some(if plain.starts_with("v_cndmask") { format!("{plain}, {}", register_name(VCC, mask_words)) } else { plain })
}

/// The lower or the upper half of an operand. A constant has no upper half, unless it is 0.
fn half(operand: &str, is_high: bool) -> Option<String> {
    let Some(whole) = registers(operand).map(|it| it.registers()) else {
        return (!is_high || operand == "0").then(|| operand.to_string());
    };
    let count = whole.len() as u16 / 2;
    whole.len().is_multiple_of(2).then(|| register_name(whole.start + count * u16::from(is_high), count))
}

fn has_only(written: &Written<'_>, keys: &[&str]) -> bool {
    written.options.iter().all(|option| keys.contains(&option.split(':').next().unwrap_or_default()))
}

fn option<'a>(written: &Written<'a>, key: &str) -> Option<&'a str> {
    written.options.iter().find_map(|option| option.strip_prefix(key)?.strip_prefix(':'))
}

/// Bit `index` of a list such as `op_sel:[0,1]`.
fn bit(written: &Written<'_>, key: &str, index: usize, default: bool) -> bool {
    option(written, key).map_or(default, |list| list.trim_matches(['[', ']']).split(',').nth(index) == Some("1"))
}

fn packed(written: &Written<'_>) -> Option<Vec<String>> {
    let (result, sources) = written.operands.split_first()?;
    let part = |is_high: bool| {
        let (choice, sign) = if is_high { ("op_sel_hi", "neg_hi") } else { ("op_sel", "neg_lo") };
        let mut text = format!("v_{} {}", &written.mnemonic["v_pk_".len()..], half(result, is_high)?);
        for (index, source) in sources.iter().enumerate() {
            let word = half(source, bit(written, choice, index, is_high))?;
            text += &if bit(written, sign, index, false) { format!(", neg({word})") } else { format!(", {word}") };
        }
        let text = if written.mnemonic == "v_pk_fma_f32" { text } else { text.replacen("_f32", "_f32_e64", 1) };
        Some(if written.options.contains(&"clamp") { text + " clamp" } else { text })
    };
    has_only(written, &["op_sel", "op_sel_hi", "neg_lo", "neg_hi", "clamp"]).then_some(())?;
    [false, true].into_iter().map(part).collect()
}

fn packed_move(written: &Written<'_>) -> Option<Vec<String>> {
    let [result, sources @ ..] = <[&str; 3]>::try_from(&written.operands[..]).ok()?;
    let part = |index: usize| {
        let source = half(sources[index], bit(written, "op_sel", index, false))?;
        Some(format!("v_mov_b32 {}, {source}", half(result, index == 1)?))
    };
    has_only(written, &["op_sel"]).then_some(())?;
    (0..2).map(part).collect()
}

fn two_addresses(written: &Written<'_>) -> Option<Vec<String>> {
    let (stem, bits) = written.mnemonic.rsplit_once("_b")?;
    let markers = [("2st64", 64), ("_2addr_stride64", 64), ("_2addr", 1), ("2", 1)];
    let (plain, stride) = markers.iter().find_map(|(marker, stride)| Some((stem.strip_suffix(marker)?, stride)))?;
    let part = |index: usize| {
        let steps = option(written, ["offset0", "offset1"][index]).map_or(Some(0), integer)?;
        let offset =
            Some(steps).filter(|steps| (0..256).contains(steps))? * stride * bits.parse::<u8>().ok().map(i64::from)?
                / 8;
        match written.operands[..] {
            [result, address] => {
                Some(format!("{plain}_b{bits} {}, {address} offset:{offset}", half(result, index == 1)?))
            }
            [address, first, second] => {
                Some(format!("{plain}_b{bits} {address}, {} offset:{offset}", [first, second][index]))
            }
            _ => None,
        }
    };
    has_only(written, &["offset0", "offset1"]).then_some(())?;
    (0..2).map(part).collect()
}
