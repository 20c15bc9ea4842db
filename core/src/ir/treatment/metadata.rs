//! The kinds of metadata, module flags, operand bundles and calling conventions of LLVM 14 to 22.

use super::classes::Treatment::{Convention, Demand, Harmless, Honoured, Modelled, Promise, Refused};
use super::classes::{Class, Idle};

/// What may be attached to an instruction, a function or a variable.
#[rustfmt::skip]
pub const ATTACHMENTS: &[Class] = &[
    (Modelled, "makes some values poison or undefined, or allows an error", &["fpmath", "noundef", "range"]),
    (Modelled, "bounds a launch", &["reqd_work_group_size"]),
    (Harmless, "is for debuggers, profiles or diagnostics", &[
        "dbg", "prof", "annotation", "srcloc", "DIAssignID", "heapallocsite", "irr_loop", "memprof", "callsite",
        "PGOFuncName", "PGOName", "thinlto_src_module",
    ]),
    (Harmless, "is a hint", &[
        "nontemporal", "unpredictable", "make.implicit", "section_prefix", "vec_type_hint", "work_group_size_hint",
    ]),
    (Harmless, "steers a pass on IR, whose work is in the text once it has run", &[
        "nosanitize", "alloc_token", "type", "vcall_visibility", "callback", "coro.outside.frame",
        "llvm.preserve.access.index",
    ]),
    (Harmless, "describes a kernel's arguments to the host", &[
        "kernel_arg_access_qual", "kernel_arg_addr_space", "kernel_arg_base_type", "kernel_arg_name", "kernel_arg_type",
        "kernel_arg_type_qual",
    ]),
    (Promise, "is about memory or a pointer", &[
        "tbaa", "tbaa.struct", "alias.scope", "noalias", "noalias.addrspace", "invariant.load", "invariant.group",
        "nonnull", "align", "dereferenceable", "dereferenceable_or_null", "nofree", "captures", "mmra",
    ]),
    (Promise, "is about a loop or an indirect call", &[
        "llvm.loop", "llvm.access.group", "llvm.mem.parallel_loop_access", "callees", "callee_type",
    ]),
    (Demand, "asks for data beside the code, or for a property of its section", &[
        "associated", "exclude", "func_sanitize", "implicit.ref", "kcfi_type", "pcsections",
    ]),
    (Convention, "changes how values are passed, or how a kernel is launched", &[
        "callalign", "intel_reqd_sub_group_size",
    ]),
    (Refused, "fixes an address", &["absolute_symbol"]),
];

/// Metadata that has a name of its own. None changes what a function does, so only `compile` asks.
#[rustfmt::skip]
pub const NAMED: &[Class] = &[
    (Modelled, "holds the module flags", &["llvm.module.flags"]),
    (Harmless, "says what made the module", &[
        "llvm.ident", "llvm.commandline", "opencl.ocl.version", "opencl.spir.version", "opencl.cxx.version",
        "opencl.compiler.options", "opencl.used.extensions", "opencl.used.optional.core.features", "opencl.kernels",
        "opencl.enable.FP_CONTRACT",
    ]),
    (Harmless, "is for debuggers or the optimiser", &[
        "llvm.dbg.cu", "llvm.errno.tbaa", "llvm.asan.globals", "omp_offload.info", "llvm.debugify",
    ]),
    (Harmless, "describes calls that are refused", &["llvm.printf.fmts"]),
    (Demand, "asks for a section that truelow does not write, unless it is empty", &[
        "llvm.linker.options", "llvm.dependent-libraries", "llvm.embedded.objects", "llvm.pseudo_probe_desc",
        "llvm.stats",
    ]),
];

/// The keys of `!llvm.module.flags`.
#[rustfmt::skip]
pub const MODULE_FLAGS: &[Class] = &[
    (Modelled, "another file may replace a constant that is not `dso_local`", &["SemanticInterposition"]),
    (Harmless, "truelow's code is position-independent, and reaches what is not `dso_local` through the tables", &[
        "PIC Level", "PIE Level", "RtLibUseGOT", "direct-access-external-data", "Large Data Threshold", "MaxTLSAlign",
    ]),
    (Harmless, "is for debuggers, profiles or link-time optimisation", &[
        "Debug Info Version", "Dwarf Version", "DWARF64", "CodeView", "CodeViewGHash", "debug-info-assignment-tracking",
        "ProfileSummary", "CSProfileSummary", "CG Profile", "ThinLTO", "EnableSplitLTOUnit", "UnifiedLTO",
        "Virtual Function Elim", "LTOPostLink", "StrictVTablePointers", "StrictVTablePointersRequirement",
        "CFI Canonical Jump Tables",
    ]),
    (Harmless, "records a choice of the front end", &[
        "wchar_size", "min_enum_size", "openmp", "openmp-device", "SDK Version", "nosanitize_address",
        "nosanitize_thread", "nosanitize_memory", "nosanitize_hwaddress",
    ]),
    (Harmless, "is a default for functions that LLVM itself adds", &[
        "uwtable", "frame-pointer", "probe-stack", "stack-probe-size",
    ]),
    (Harmless, "only allows a shorter call, or is about code that is refused", &[
        "SkipRaxSetup", "indirect_branch_cs_prefix", "stack-protector-guard", "stack-protector-guard-offset",
        "stack-protector-guard-reg", "stack-protector-guard-symbol", "cfi-normalize-integers",
    ]),
    (Harmless, "is about other architectures or systems", &[
        "NumRegisterParameters", "SmallDataLimit", "target-abi", "riscv-isa", "float-abi", "branch-target-enforcement",
        "branch-protection-pauth-lr", "guarded-control-stack", "sign-return-address", "sign-return-address-all",
        "sign-return-address-with-bkey", "cfguard", "ehcontguard", "cf-branch-label-scheme", "import-call-optimization",
        "ptrauth-elf-got", "ptrauth-sign-personality", "winx64-eh-unwindv2",
    ]),
    (Honoured, "shapes the entry or the addressing", &[
        "cf-protection-branch", "cf-protection-return", "Code Model",
    ]),
    (Demand, "asks for code that truelow does not write", &[
        "function_return_thunk_extern", "kcfi", "kcfi-offset", "kcfi-arity", "ms-hotpatch",
    ]),
    (Convention, "the stack is less aligned on entry", &["override-stack-alignment"]),
];

pub const IDLE_FLAGS: &[Idle] = &[("0", &["kcfi-offset", "ms-hotpatch", "override-stack-alignment"])];

/// The tags of operand bundles.
#[rustfmt::skip]
pub const BUNDLES: &[Class] = &[
    (Modelled, "on `llvm.assume`, demands a defined value", &["noundef"]),
];

/// A pair must have the same one on both sides, and each target refuses those whose registers it does not know.
#[rustfmt::skip]
pub const CONVENTIONS: &[Class] = &[
    (Harmless, "only says where values are passed", &[
        "fastcc", "coldcc", "tailcc", "spir_func", "spir_kernel", "ghccc", "anyregcc", "preserve_mostcc",
        "preserve_allcc", "preserve_nonecc", "cxx_fast_tlscc", "swiftcc", "swifttailcc", "graalcc",
    ]),
];
