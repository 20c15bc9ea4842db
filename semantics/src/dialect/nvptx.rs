//! NVPTX in LLVM IR: its state spaces, its annotations, and the NVVM intrinsics that no one operation defines.

use super::common::{CONSTANT, FLAT, GLOBAL, LOCAL, PLATFORM, PRIVATE};
use smallvec::SmallVec;
use truelow_core::effect::Scope;
use truelow_core::function::{Function, Parameter};
use truelow_core::ir::platform::{
    AddressSpace, Annotations, Arithmetic, Calls, Cast, GenericSpace, Intrinsic, Linking, Memory, Platform, Threads,
    Window,
};
use truelow_core::ir::vocabulary::Directive;
use truelow_core::ir::{Layout, Shape};
use truelow_core::types::{FloatFormat, Space, Type};
use truelow_core::variable::StateSpace;

const LAYOUT: &str = "e-p6:32:32-i64:64-i128:128-i256:256";

pub const SYSTEMS: [&str; 4] = ["", "unknown", "cuda", "nvcl"];

const SHARED_IN_CLUSTER: u32 = 7;
const PARAMETERS: u32 = 101;

/// Constant memory is no part of global memory, and shared and local addresses have 32 bits.
const SPACES: &[AddressSpace] = &[
    FLAT,
    GLOBAL,
    AddressSpace { address_bits: 32, ..LOCAL },
    AddressSpace { memories: &[Space::Constant], ..CONSTANT },
    AddressSpace { address_bits: 32, ..PRIVATE },
];

/// Before version 20, LLVM marks and tunes kernels by these.
const ANNOTATIONS: Annotations = Annotations {
    name: "nvvm.annotations",
    kernel_key: "kernel",
    kernel_convention: "ptx_kernel",
    harmless_keys: &["grid_constant"],
};

/// For a function that is read as one graph of values.
pub const GRAPH: Platform = Platform {
    layout: Some(LAYOUT),
    short_pointer_spaces: &[3, 4, 5, 6, 7],
    memory: Memory { spaces: SPACES, ..PLATFORM.memory },
    threads: Threads { annotations: Some(&ANNOTATIONS), ..PLATFORM.threads },
    arithmetic: Arithmetic { contracts: true, ..PLATFORM.arithmetic },
    ..PLATFORM
};

const GENERIC: GenericSpace = GenericSpace {
    window,
    casts: &[
        (FLAT.number, PARAMETERS, Cast::SameAddress),
        // A block's own shared memory has the same addresses in its cluster's.
        (LOCAL.number, SHARED_IN_CLUSTER, Cast::SameAddress),
        (FLAT.number, SHARED_IN_CLUSTER, Cast::Effect("to.shared.cluster")),
    ],
    // CUDA's launch has nothing else to pass.
    kernel_arguments: StateSpace::Global,
    invariant: "nvptx.invariant",
};

/// For a function that may have effects and symbols.
pub const PROGRAM: Platform = Platform {
    memory: Memory {
        spaces: SPACES,
        generic: Some(&GENERIC),
        has_symbols: true,
        stacks: &[],
        copies_words: true,
        apertures: &[],
        has_loader: false,
    },
    calls: Calls {
        kernel_convention: "ptx_kernel",
        has_calls: true,
        has_inline_assembly: true,
        conventions: &["fastcc", "coldcc", "ptx_device"],
        passes_in_memory: true,
        may_return_in_memory: false,
        intrinsic,
    },
    threads: Threads {
        has_ordered_effects: true,
        has_fences: true,
        scopes: &[("block", Scope::Block), ("cluster", Scope::Cluster), ("device", Scope::Device)],
        ..GRAPH.threads
    },
    arithmetic: Arithmetic {
        paired: &[Type::Float(FloatFormat::Half), Type::Float(FloatFormat::BFloat)],
        ..GRAPH.arithmetic
    },
    linking: Linking { keeps_every_symbol: true, places_shared_variables: false, ..PLATFORM.linking },
    ..GRAPH
};

pub const DIRECTIVES: &[Directive] = &[
    Directive { name: "maxntid", attribute: "nvvm.maxntid", annotation: "maxntid" },
    Directive { name: "reqntid", attribute: "nvvm.reqntid", annotation: "reqntid" },
    Directive { name: "minnctapersm", attribute: "nvvm.minctasm", annotation: "minctasm" },
    Directive { name: "maxnreg", attribute: "nvvm.maxnreg", annotation: "maxnreg" },
    Directive { name: "reqnctapercluster", attribute: "nvvm.cluster_dim", annotation: "cluster_dim" },
    Directive { name: "maxclusterrank", attribute: "nvvm.maxclusterrank", annotation: "maxclusterrank" },
];

fn window(space: StateSpace) -> Window {
    let (to_generic, from_generic) = match space {
        StateSpace::Global => ("nvptx.from_global", "nvptx.to_global"),
        StateSpace::Shared => ("nvptx.from_shared", "nvptx.to_shared"),
        StateSpace::Const => ("nvptx.from_const", "nvptx.to_const"),
        StateSpace::Local => ("nvptx.from_local", "nvptx.to_local"),
    };
    Window { to_generic, from_generic }
}

/// Intrinsics that mean what another does, each without `llvm.nvvm.` and type suffixes.
#[rustfmt::skip]
const SYNONYMS: [(&str, &str); 17] = [
    ("ex2.approx", "llvm.nvvm.ex2.approx.f"), ("ex2.approx.ftz", "llvm.nvvm.ex2.approx.ftz.f"),
    ("sqrt.f", "llvm.sqrt"), ("fabs", "llvm.fabs"), ("fabs.f", "llvm.fabs"), ("fabs.d", "llvm.fabs"),
    ("popc.i", "llvm.ctpop"), ("brev32", "llvm.bitreverse"), ("brev64", "llvm.bitreverse"),
    ("min.i", "llvm.smin"), ("min.ll", "llvm.smin"), ("min.ui", "llvm.umin"), ("min.ull", "llvm.umin"),
    ("max.i", "llvm.smax"), ("max.ll", "llvm.smax"), ("max.ui", "llvm.umax"), ("max.ull", "llvm.umax"),
];

/// The name under which an intrinsic is defined, where that is another. A packed form is its scalar one on each lane.
pub fn synonym(name: &str, stem: &str) -> Option<String> {
    let short = stem.strip_prefix("llvm.nvvm.")?;
    let listed = SYNONYMS.iter().find(|(known, _)| *known == short).map(|(_, other)| other.to_string());
    listed.or_else(|| name.strip_suffix("x2").filter(|scalar| scalar.ends_with("f16")).map(String::from))
}

fn intrinsic(stem: &str) -> Option<Intrinsic> {
    if stem == "llvm.trap" {
        return Some(Intrinsic::Effect);
    }
    let load = |steps| Intrinsic::Load { what: "`ldg` or `ldu`", steps };
    let words: SmallVec<[&str; 8]> = stem.strip_prefix("llvm.nvvm.")?.split('.').collect();
    Some(match words[..] {
        ["ldg", "global", _] => load(&["nvptx.to_global", "nvptx.from_nc"]),
        ["ldu", "global", _] => load(&["nvptx.to_global", "nvptx.from_ldu"]),
        ["atomic", kind, "gen", class, "cta"] => atomic(&[class, kind].concat(), Scope::Block),
        ["atomic", kind, "gen", class, "sys"] => atomic(&[class, kind].concat(), Scope::System),
        ["atomic", "load", kind @ ("inc" | "dec"), "32"] => atomic(&["i", kind].concat(), Scope::System),
        _ => Intrinsic::Effect,
    })
}

/// `kind` starts with `i` or `f`. The minimum and maximum are signed, as LLVM's backend has them.
fn atomic(kind: &str, scope: Scope) -> Intrinsic {
    let update = match kind {
        "icas" => return Intrinsic::CompareExchange(scope),
        "iexch" => "xchg",
        "iinc" => "uinc_wrap",
        "idec" => "udec_wrap",
        other => other.trim_start_matches('i'),
    };
    Intrinsic::Update(update.to_string(), scope)
}

/// A parameter or result with no attributes, laid out as PTX passes it.
pub fn ptx_parameter(shape: Shape) -> Parameter {
    Parameter { in_memory: Layout::known(LAYOUT).in_memory(&shape), ..Parameter::plain(shape) }
}

/// Ten times the version of PTX that a function's attributes ask for, or 0.
pub fn ptx_version(function: &Function) -> u32 {
    let features = function.attribute("target-features").unwrap_or_default().split(',');
    features.filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok()).max().unwrap_or(0)
}
