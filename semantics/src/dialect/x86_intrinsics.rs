//! The intrinsics of x86 that no definition gives, and that only a linked program may have. This table is trusted.

use truelow_core::ir::platform::Intrinsic;

/// Each without `llvm.x86.`, with its instructions and their constraints. Source: Intel's manual, volume 2.
#[rustfmt::skip]
const ASSEMBLY: [(&str, &str, &str); 32] = [
    ("sse2.pause", "pause", ""),
    ("sse.sfence", "sfence", ""),
    ("sse2.lfence", "lfence", ""),
    ("sse2.mfence", "mfence", ""),
    ("sse2.clflush", "clflush $0", "*m"),
    ("sse.ldmxcsr", "ldmxcsr $0", "*m"),
    ("sse.stmxcsr", "stmxcsr $0", "=*m"),
    ("sse3.ldu.dq", "movdqu $1, $0", "=x,*m"),
    ("avx.ldu.dq.256", "vmovdqu $1, $0", "=x,*m"),
    ("mmx.emms", "emms", ""),
    ("rdtsc", "rdtsc; shlq $$32, %rdx; orq %rdx, %rax", "={rax},~{rdx}"),
    ("rdtscp", "rdtscp; shlq $$32, %rdx; orq %rdx, %rax", "={rax},={ecx},~{rdx}"),
    ("xgetbv", "xgetbv; shlq $$32, %rdx; orq %rdx, %rax", "={rax},{ecx},~{rdx}"),
    ("rdrand.32", "rdrand $0; setb ${1:b}; movzbl ${1:b}, $1", "=r,=r"),
    ("rdrand.64", "rdrand $0; setb ${1:b}; movzbl ${1:b}, $1", "=r,=r"),
    ("rdseed.32", "rdseed $0; setb ${1:b}; movzbl ${1:b}, $1", "=r,=r"),
    ("rdseed.64", "rdseed $0; setb ${1:b}; movzbl ${1:b}, $1", "=r,=r"),
    ("aesni.aesenc", "aesenc $2, $0", "=x,0,x"),
    ("aesni.aesenclast", "aesenclast $2, $0", "=x,0,x"),
    ("aesni.aesdec", "aesdec $2, $0", "=x,0,x"),
    ("aesni.aesdeclast", "aesdeclast $2, $0", "=x,0,x"),
    ("aesni.aesimc", "aesimc $1, $0", "=x,x"),
    ("aesni.aeskeygenassist", "aeskeygenassist $2, $1, $0", "=x,x,i"),
    ("pclmulqdq", "pclmulqdq $3, $2, $0", "=x,0,x,i"),
    ("pclmulqdq.256", "vpclmulqdq $3, $2, $1, $0", "=x,x,x,i"),
    ("sha1rnds4", "sha1rnds4 $3, $2, $0", "=x,0,x,i"),
    ("sha1nexte", "sha1nexte $2, $0", "=x,0,x"),
    ("sha1msg1", "sha1msg1 $2, $0", "=x,0,x"),
    ("sha1msg2", "sha1msg2 $2, $0", "=x,0,x"),
    ("sha256rnds2", "sha256rnds2 $2, $0", "=x,0,x,{xmm0}"),
    ("sha256msg1", "sha256msg1 $2, $0", "=x,0,x"),
    ("sha256msg2", "sha256msg2 $2, $0", "=x,0,x"),
];

/// How the names of the masked accesses start, and the order of their operands.
#[rustfmt::skip]
const MASKED: [(&str, &str); 8] = [
    ("avx.maskload.", "bm"), ("avx2.maskload.", "bm"), ("avx.maskstore.", "bmd"), ("avx2.maskstore.", "bmd"),
    ("sse2.maskmov.dqu", "dmb"), ("avx2.gather.", "dbims"), ("avx512.mask.gather", "dbims"), ("avx512.mask.scatter", "bmids"),
];

pub fn intrinsic(stem: &str) -> Option<Intrinsic> {
    if stem == "llvm.thread.pointer" {
        return Some(Intrinsic::Assembly("movq %fs:0, $0", "=r"));
    }
    let name = stem.strip_prefix("llvm.x86.")?;
    if let Some((_, template, constraints)) = ASSEMBLY.iter().find(|(known, ..)| *known == name) {
        return Some(Intrinsic::Assembly(template, constraints));
    }
    // The upper halves are cleared before each call and return anyway, and no register's value is the program's to see.
    if matches!(name, "avx.vzeroupper" | "avx.vzeroall") {
        return Some(Intrinsic::Assembly("", ""));
    }
    MASKED.iter().find(|(start, _)| name.starts_with(start)).map(|(_, roles)| Intrinsic::Masked(roles))
}
