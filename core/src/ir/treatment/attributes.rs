//! The attributes of LLVM 14 to 22: those of `Attributes.td`, and the strings that its code generator, clang and
//! rustc read or write.

use super::classes::Treatment::{Convention, Demand, Harmless, Honoured, Modelled, Promise, Refused};
use super::classes::{Class, Idle};

/// Keywords on a parameter, an argument or a result.
#[rustfmt::skip]
pub const OF_VALUES: &[Class] = &[
    (Modelled, "makes some values poison or undefined", &["noundef", "range", "nofpclass", "nonnull", "align"]),
    (Modelled, "says how the value is passed; a convention that lacks it refuses it", &["zeroext", "signext", "inreg"]),
    (Modelled, "is taken as a promise unless the function plainly keeps it", &[
        "returned", "readonly", "writeonly", "readnone", "captures", "nocapture",
    ]),
    (Harmless, "only constrains the text, or says that no extension is meant", &["immarg", "noext"]),
    (Harmless, "nothing that truelow reads frees memory", &["nofree"]),
    (Promise, "is about the memory behind a pointer", &[
        "dereferenceable", "dereferenceable_or_null", "noalias", "writable", "initializes", "dead_on_unwind",
        "dead_on_return", "allocalign", "allocptr", "elementtype",
    ]),
    (Promise, "also says how the value is passed; a convention that lacks it refuses it", &[
        "byval", "byref", "sret", "inalloca", "preallocated", "nest", "swiftself", "swiftasync", "swifterror",
        "alignstack",
    ]),
];

/// Keywords on a function or a call.
#[rustfmt::skip]
pub const OF_FUNCTIONS: &[Class] = &[
    (Modelled, "is taken as a promise unless the function plainly keeps it", &[
        "memory", "readnone", "readonly", "writeonly", "inaccessiblememonly",
    ]),
    (Modelled, "an object may lie at address 0", &["null_pointer_is_valid"]),
    (Harmless, "holds without loops and calls, and asks nothing of the code", &[
        "argmemonly", "inaccessiblemem_or_argmemonly", "mustprogress", "nocallback", "nodivergencesource", "nofree",
        "norecurse", "nosync", "nounwind", "willreturn",
    ]),
    (Harmless, "steers the optimiser", &[
        "alwaysinline", "builtin", "cold", "hot", "inlinehint", "minsize", "nobuiltin", "noinline", "nomerge",
        "optdebug", "optforfuzzing", "optnone", "optsize",
    ]),
    (Harmless, "truelow neither moves nor copies a call", &["convergent", "noduplicate"]),
    (Honoured, "the caller then shares no spill slot and makes no tail call", &["returns_twice"]),
    (Harmless, "steers a pass on IR, whose work is in the text once it has run", &[
        "disable_sanitizer_instrumentation", "noprofile", "nosanitize_bounds", "nosanitize_coverage", "skipprofile",
        "sanitize_address", "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memory",
        "sanitize_numerical_stability", "sanitize_realtime", "sanitize_realtime_blocking", "sanitize_thread",
        "sanitize_type", "coro_elide_safe", "coro_only_destroy_when_complete",
    ]),
    (Harmless, "is about the callers, or about types that are refused", &["jumptable", "nonlazybind", "vscale_range"]),
    (Harmless, "code for a processor always has unwind tables, and nothing unwinds on a GPU", &["uwtable"]),
    (Honoured, "shapes the frame or the entry", &[
        "align", "alignstack", "nocf_check", "noredzone", "ssp", "sspreq", "sspstrong",
    ]),
    (Promise, "makes some executions undefined", &[
        "allockind", "allocsize", "nocreateundeforpoison", "noreturn", "speculatable",
    ]),
    (Demand, "asks for code that truelow does not write", &[
        "fn_ret_thunk_extern", "hybrid_patchable", "noimplicitfloat", "safestack", "sanitize_memtag", "shadowcallstack",
        "speculative_load_hardening",
    ]),
    (Refused, "gives the body another meaning", &[
        "denormal_fpenv", "naked", "preallocated", "presplitcoroutine", "strictfp",
    ]),
];

/// Strings in the same places.
#[rustfmt::skip]
pub const STRINGS_OF_FUNCTIONS: &[Class] = &[
    (Modelled, "sets the float mode", &["denormal-fp-math", "denormal-fp-math-f32"]),
    (Modelled, "picks the chip and its calling convention", &[
        "target-cpu", "target-features", "tune-cpu", "min-legal-vector-width", "prefer-vector-width",
    ]),
    (Modelled, "is the older spelling of `null_pointer_is_valid`", &["null-pointer-is-valid"]),
    (Harmless, "tells the runtime what it may leave out", &["uniform-work-group-size", "calls-enqueue-kernel"]),
    (Harmless, "steers llc's choice among right sequences", &["nooutline"]),
    (Honoured, "keeps the caller's frame", &["disable-tail-calls"]),
    (Harmless, "is about other architectures", &[
        "branch-protection-pauth-lr", "branch-target-enforcement", "guarded-control-stack", "sign-return-address",
        "sign-return-address-key", "target-abi",
    ]),
    (Harmless, "allows what only a flag could use", &["reciprocal-estimates"]),
    (Harmless, "exception flags are not modelled", &["no-trapping-math"]),
    (Honoured, "a switch then only compares", &["no-jump-tables"]),
    (Harmless, "llc still calls the library for what needs it, and a trap ends the program either way", &[
        "no-builtins", "trap-func-name", "no-stack-arg-probe",
    ]),
    (Harmless, "is about diagnostics, profiles or the optimiser", &[
        "dontcall-error", "dontcall-warn", "warn-stack-size", "no-inline-line-tables", "profile-sample-accurate",
        "use-sample-profile", "sample-profile-suffix-elision-policy", "function-inline-cost", "inline-remark",
        "modular-format", "alloc-variant-zeroed", "vector-function-abi-variant", "polly.skip.fn", "kernel",
        "omp_target_thread_limit", "omp_target_num_teams", "llvm.assume", "function-inline-cost-multiplier",
    ]),
    (Harmless, "only qualifies an attribute that is refused", &[
        "patchable-function-entry-section", "xray-ignore-loops", "xray-log-args", "xray-skip-entry", "xray-skip-exit",
    ]),
    (Harmless, "LLVM 22 does not read it", &[
        "correctly-rounded-divide-sqrt-fp-math", "enable-unsafe-fp-math", "fp-contract-model", "relocation-model",
        "ssp-buffers-size", "no-frame-pointer-elim-non-leaf",
    ]),
    (Honoured, "shapes the frame", &[
        "frame-pointer", "no-frame-pointer-elim", "no-realign-stack", "probe-stack", "stack-probe-size",
        "stack-protector-buffer-size", "stackrealign",
    ]),
    (Promise, "allows other results, or makes some executions undefined", &[
        "alloc-family", "approx-func-fp-math", "less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math",
        "no-signed-zeros-fp-math", "unsafe-fp-math",
    ]),
    (Demand, "asks for a call, a sled or a mitigation that truelow does not write", &[
        "fentry-call", "function-instrument", "instrument-function-entry", "instrument-function-entry-inlined",
        "instrument-function-exit", "instrument-function-exit-inlined", "mnop-mcount", "mrecord-mcount",
        "patchable-function", "patchable-function-entry", "patchable-function-prefix", "split-stack",
        "xray-instruction-threshold", "zero-call-used-regs", "allow_direct_access_in_hot_patch_function",
        "marked_for_windows_hot_patching", "loader-replaceable",
    ]),
    (Demand, "asks for a place, a limit or a record that truelow does not keep", &[
        "implicit-section-name", "device-init", "device-fini", "enqueued-block", "runtime-handle",
    ]),
    (Convention, "changes which registers or addresses the function is given, or must keep", &[
        "use-soft-float", "no_caller_saved_registers", "no_callee_saved_registers",
    ]),
    (Refused, "gives the body another meaning", &["thunk"]),
];

#[rustfmt::skip]
pub const IDLE_STRINGS: &[Idle] = &[
    ("false", &[
        "approx-func-fp-math", "less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math",
        "unsafe-fp-math", "use-soft-float", "fentry-call",
    ]),
    ("0", &["patchable-function-entry", "patchable-function-prefix"]),
    ("skip", &["zero-call-used-regs"]),
];
