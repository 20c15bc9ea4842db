//! Small edits to the text of assembly: its tokens, separators, comments, directives, literals and line breaks.

use super::Family;
use crate::Choices;

#[rustfmt::skip]
const MARKS: &[&str] = &[
    ";", "#", "//", "/*", "*/", "/**/", "/* ; */", "/*\n*/", "\n", "\r", "\r\n", "\\\n", " ", "\t", "\x0c", "\x0b", "\0",
    "\u{a0}", "é", ",", ":", "=", "\"", "'", "'a'", "(", ")", "[", "]", "{", "}", "|", "-", "+", "~", "!", "*", "/", "$", "%",
    "@", ".", "0", "1", "_", "x", "+0", "-0", "+1", "*1", "<<1", "&&", " # 1 \"a\"", " ; c", " // c", " /* c */", " # c",
];

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "4", "7", "8", "15", "16", "-1", "-16", "-17", "31", "32", "63", "64", "65", "127", "128", "-128",
    "-129", "255", "256", "4095", "4096", "32767", "32768", "65535", "65536", "0x7fffffff", "0x80000000", "-0x80000000",
    "0xffffffff", "0x100000000", "0xffffffffffffffff", "0x10000000000000000", "1.0", "0.5", "-4.0", "0.0", "-0.0", "1e0",
    "0x3f800000", "0x3c00", "0f3F800000", "0d3FF0000000000000", "08", "0b2", "0x", "1b", "1f", "10h", "1U", "1L",
];

#[rustfmt::skip]
const GAS_LINES: &[&str] = &[
    ".p2align 4", ".p2align 4, 0x90", ".p2align 4, 0xc3", ".p2align 4,,10", ".p2align 3, 0", ".balign 8", ".align 8", ".byte 0x90",
    ".byte 1", ".long 0", ".quad -1", ".zero 4", ".fill 1, 4, 0", ".ascii \"a\\n\"", ".asciz \"#;\"", ".org 64", ".text", ".text 1",
    ".data", ".section .rodata", ".section .text.a", ".section .text.a,\"ax\",@progbits", ".section .b,\"aw\"", ".previous",
    ".pushsection .rodata", ".popsection", ".pushsection .rodata\n.byte 7\n.popsection", ".subsection 1", ".if 0", ".endif",
    ".if 0\n.endif", ".rept 2", ".endr", ".macro m\n.endm", ".macro nop\n.endm", ".end", ".set a, 1", ".set f, 0", "a = 1",
    ". = . + 4", ".set v0, 1", ".equ .LBB0_1, f", "a:", "1:", ".La:", "f:", "\"a b\":", ".globl a", ".weak f", ".local f",
    ".globl .La", ".type f,@object", ".size f, 4", ".cfi_startproc", ".cfi_endproc", ".cfi_def_cfa_offset 16",
    ".cfi_restore_state", ".loc 1 1 1", ".file 1 \"a\"\n.loc 1 1 1", ".ident \"a\"", ".comm a,4,4", ".reloc ., R_X86_64_32, f",
    "#APP", "# 1 \"a.c\" 1", "# 1 \"a.c\" ; nop", "/* a\nb */", "// a",
];

#[rustfmt::skip]
const X86_LINES: &[&str] = &[
    ".code32", ".code16", ".code64", ".intel_syntax", ".att_syntax", "nop", "nopl (%rax)", "lock", "rep", "data16", "rex64",
    "emms", "vzeroupper", "endbr64", "int3", "ud2", "retq", "ret $8", "jmp .La", "jmp 1f", "jmp *%rax", "pushq %rbx\npopq %rbx",
];

#[rustfmt::skip]
const X86_WORDS: &[&str] = &[
    "%rsp", "%rip", "%eax", "%al", "%ah", "%r8", "%xmm1", "%xmm16", "%ymm1", "%zmm1", "%k1", "%mm1", "%fs:", "(%rdi)", "8(%rsp)",
    "(%rdi,%rsp)", "(,%rdi,4)", "(%edi)", "$1", "{%k1}", "{%k0}", "{z}", "{1to4}", "{rn-sae}", "{sae}", "{vex}", "{evex}", "lock",
    "@GOTPCREL", "@PLT", "v", "b", "w", "l", "q", "y",
];

#[rustfmt::skip]
const GCN_LINES: &[&str] = &[
    "s_nop 0", "s_nop 16", "s_waitcnt 0", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0) & lgkmcnt(0)", "s_waitcnt vmcnt(64)", "v_nop",
    "s_endpgm", "s_branch 0", "s_branch .La", "s_mov_b32 s4, 010", "v_mov_b32 v9, 0.5", "v_mov_b32_e64 v9, 0x1234",
    ".amdgcn_target \"amdgcn-amd-amdhsa--gfx803\"", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"",
    ".amdhsa_code_object_version 5", ".amdgpu_metadata", ".end_amdgpu_metadata",
];

#[rustfmt::skip]
const GCN_WORDS: &[&str] = &[
    "v1", "v255", "v256", "v[1]", "v[1:2]", "[v1,v2]", "s5", "s[5:6]", "s[4:5]", "s103", "vcc", "vcc_lo", "exec", "m0", "scc", "off",
    "ttmp0", "flat_scratch", "clamp", "mul:2", "div:2", "glc", "slc", "gds", "lds", "tfe", "offen", "idxen", "addr64", "offset:4",
    "offset:-4", "offset0:1", "op_sel:[1]", "op_sel:[0,1]", "op_sel:[1,0,0,1]", "op_sel_hi:[1]", "op_sel_hi:[0,1]", "neg_lo:[1,0]",
    "neg_hi:[0,1]", "dst_sel:WORD_1", "dst_unused:UNUSED_SEXT", "src0_sel:BYTE_0", "src1_sel:BYTE_3", "quad_perm:[0,1,2,3]",
    "_e32", "_e64", "_sdwa", "_dpp", "abs(v1)", "neg(v1)", "sext(v1)", "|v1|", "-v1", "lit(1)",
];

#[rustfmt::skip]
const PTX_LINES: &[&str] = &[
    "{", "}", "{ }", "{ .reg .b32 %r1; }", ".reg .b32 %r1;", ".reg .b64 %x;", ".reg .pred %q;", ".reg .b32 %r<2>;", "ret;", "exit;",
    "trap;", "a:", "bra a;", "bra.uni a;\na:", ";", "#define r1 r2", "#if 0", "#endif", "#line 1", ".pragma \"nounroll\";",
    ".version 6.0", ".version 8.0", ".target sm_50", ".target sm_90", ".target sm_70, map_f64_to_f32", ".address_size 32",
    ".loc 1 1 1", ".file 1 \"a\"", ".local .b8 a[4];", ".global .b32 g;", "mov.b32 %r1, 010;", "/* a\nb */", "// a",
];

#[rustfmt::skip]
const PTX_WORDS: &[&str] = &[
    "%r1", "%r0", "%r01", "%r99", "%rd1", "%rs1", "%p1", "%f1", "%tid.x", "_", "@%p1", "@!%p1", "!%p1", "{%r1, %r2}", "[%rd1]",
    "[%rd1+4]", "[%rd1+-4]", "[f_param_0]", "[func_retval0]", "WARP_SZ", ".ftz", ".sat", ".rn", ".rz", ".approx", ".lo", ".hi", ".wide",
    ".cc", ".nc", ".volatile", ".global", ".shared", ".param", ".v2", ".b8", ".b16", ".b32", ".b64", ".u32", ".s32", ".f32", ".pred",
    ".uni", ".visible", ".weak", ".extern", ".noreturn", ".align 2",
];

/// Runs of letters and digits, runs of blanks, and each other character by itself.
fn tokens(line: &str) -> Vec<String> {
    let kind = |c: char| if c.is_ascii_alphanumeric() || c == '_' { 1 } else { 2 * u8::from(c == ' ' || c == '\t') };
    let characters: Vec<char> = line.chars().collect();
    characters.chunk_by(|a, b| kind(*a) == kind(*b) && kind(*a) != 0).map(String::from_iter).collect()
}

/// The same number, or one that looks it, written another way.
fn respelled(token: &str, choices: &mut Choices<'_>) -> String {
    let value = token.strip_prefix("0x").map_or_else(|| token.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok());
    let Some(value) = value else { return choices.pick(NUMBERS).to_string() };
    match choices.below(14) {
        0 => format!("0{value}"),
        1 => format!("0{value:o}"),
        2 => format!("{value:#x}"),
        3 => format!("0X{value:X}"),
        4 => format!("{value:#b}"),
        5 => format!("+{value}"),
        6 => format!("({value})"),
        7 => format!("{value}.0"),
        8 => format!("{}", i128::from(value) - (1 << choices.pick(&[8, 16, 32, 64]))),
        9 => format!("{}", u128::from(value) + (1 << choices.pick(&[8, 16, 32, 64]))),
        10 => format!("{value}"),
        _ => choices.pick(NUMBERS).to_string(),
    }
}

fn edit_line(line: &str, donor: &str, words: &[&str], choices: &mut Choices<'_>) -> String {
    let mut own = tokens(line);
    if own.is_empty() {
        return choices.pick(MARKS).to_string();
    }
    let (at, gap) = (choices.below(own.len()), choices.below(own.len() + 1));
    let numbers: Vec<usize> = (0..own.len()).filter(|at| own[*at].starts_with(|c: char| c.is_ascii_digit())).collect();
    // An operand, or the mnemonic, as a whole.
    let fields = |text: &str| -> Vec<String> {
        text.split([' ', '\t'])
            .map(|it| it.trim_end_matches([',', ';']).into())
            .filter(|it: &String| !it.is_empty())
            .collect()
    };
    let (old, new) = (fields(line), fields(donor));
    match choices.below(14) {
        0 | 1 => own.insert(gap, choices.pick(MARKS).to_string()),
        2 => own.push(choices.pick(MARKS).to_string()),
        3 => _ = own.remove(at),
        4 => own.insert(at, own[at].clone()),
        5 => own[at] = own[at].to_uppercase(),
        6 => own.insert(gap, choices.pick(words).to_string()),
        7 => own.push(format!(" {}", choices.pick(words))),
        8..=10 if !numbers.is_empty() => {
            let at = choices.pick(&numbers);
            own[at] = respelled(&own[at], choices);
        }
        8 | 11 if !old.is_empty() && !new.is_empty() => {
            return line.replacen(&choices.pick(&old), &choices.pick(&new), 1);
        }
        9 | 12 if !old.is_empty() => {
            let options = choices.pick(&[words, words, NUMBERS]);
            return line.replacen(&choices.pick(&old), choices.pick(options), 1);
        }
        _ if old.len() > 2 => {
            let (a, b) = (choices.pick(&old[1..]), choices.pick(&old[1..]));
            return line.replacen(&a, "\u{1}", 1).replacen(&b, &a, 1).replacen('\u{1}', &b, 1);
        }
        _ => own[at] = choices.pick(MARKS).to_string(),
    }
    own.concat()
}

/// `text` with one to three edits, over half of them to instructions.
pub fn mutant(text: &str, family: Family, choices: &mut Choices<'_>) -> String {
    let (common_lines, own_lines, words) = match family {
        Family::Gcn => (GAS_LINES, GCN_LINES, GCN_WORDS),
        Family::Ptx => (PTX_LINES, PTX_LINES, PTX_WORDS),
        Family::X86 => (GAS_LINES, X86_LINES, X86_WORDS),
    };
    let is_instruction =
        |line: &str| line.starts_with('\t') && line[1..].starts_with(|c: char| c.is_alphabetic() || c == '@');
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    for _ in 0..choices.pick(&[1, 1, 1, 2, 3]) {
        let mut places: Vec<usize> = (0..lines.len()).filter(|at| is_instruction(&lines[*at])).collect();
        if places.is_empty() || choices.below(5) < 2 {
            places = (0..lines.len()).collect();
        }
        let (at, other) = (choices.pick(&places), choices.pick(&places));
        match choices.below(16) {
            0 | 1 => lines.insert(at, choices.pick(common_lines).to_string()),
            2 => lines.insert(at, choices.pick(own_lines).to_string()),
            3 => lines[at].clear(),
            4 => lines.insert(at, lines[other].clone()),
            5 if at > 0 => {
                let joined = lines.remove(at);
                lines[at - 1] += &format!("{}{joined}", choices.pick(&["", ";", " ; ", "\r", "/**/"]));
            }
            6 => {
                let (first, last) = (at.min(other), at.max(other));
                lines[first].insert_str(0, "/*");
                lines[last].push_str("*/");
            }
            _ => lines[at] = edit_line(&lines[at], &lines[other], words, choices),
        }
    }
    lines.join(choices.pick(&["\n", "\n", "\n", "\r\n"])) + choices.pick(&["\n", "\n", ""])
}
