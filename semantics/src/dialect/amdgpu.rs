//! GCN and R600 in LLVM IR, where they differ from the common platform.

use super::common::PLATFORM;
use truelow_core::ir::platform::{Arithmetic, Calls, Intrinsic, Memory, Platform, Reading, Reduction, System, Threads};
use truelow_core::types::{FloatFormat, Type};

pub const GCN_LAYOUT: &str =
    "e-p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-ni:7:8:9";
pub const R600_LAYOUT: &str = "e-p:32:32-i64:64";

/// These differ only in how a kernel is launched.
pub const SYSTEMS: [&str; 7] = ["", "unknown", "amdhsa", "amdpal", "mesa3d", "opencl", "amdgiz"];

const PAIRED: [Type; 3] = [Type::F32, Type::Float(FloatFormat::Half), Type::I16];

const APERTURES: [(u32, &str); 2] = [(3, "shared_aperture"), (5, "private_aperture")];

/// `name` has no `llvm.amdgcn.`.
pub fn is_matrix_product(name: &str) -> bool {
    name.starts_with("mfma.") || name.starts_with("wmma.")
}

fn intrinsic(stem: &str) -> Option<Intrinsic> {
    Some(match stem.strip_prefix("llvm.")? {
        "exp2" => Intrinsic::Elementary(Reduction::Power, "amdgcn.exp2"),
        "log2" => Intrinsic::Elementary(Reduction::Logarithm, "amdgcn.log"),
        "sin" => Intrinsic::Elementary(Reduction::Turns, "amdgcn.sin"),
        "cos" => Intrinsic::Elementary(Reduction::Turns, "amdgcn.cos"),
        name => match name.strip_prefix("amdgcn.")? {
            "wavefrontsize" => Intrinsic::Value("amdgcn.wavefrontsize"),
            "is.shared" => Intrinsic::InAperture(3),
            "is.private" => Intrinsic::InAperture(5),
            "wave.barrier" | "sched.barrier" | "sched.group.barrier" => Intrinsic::Separator,
            "mbcnt.lo" | "mbcnt.hi" | "ballot" | "readfirstlane" | "readlane" | "ds.bpermute" | "ds.permute"
            | "ds.swizzle" | "update.dpp" | "mov.dpp" | "permlane16" | "permlanex16" | "permlane64" => {
                Intrinsic::Effect
            }
            name if is_matrix_product(name) => Intrinsic::VectorEffect,
            _ => return (PLATFORM.calls.intrinsic)(stem),
        },
    })
}

/// GCN under the operating system of this name.
pub fn gcn(system: Option<&str>, reading: Reading) -> Platform {
    let foreign_kernel = (system != Some("amdhsa")).then_some("a kernel for another system than `amdhsa`");
    let has_effects = reading != Reading::Graph;
    let with_effects = Calls { has_calls: true, conventions: &["fastcc", "coldcc"], intrinsic, ..PLATFORM.calls };
    let calls = if has_effects { with_effects } else { PLATFORM.calls };
    let threads = Threads { has_ordered_effects: has_effects, has_fences: has_effects, ..PLATFORM.threads };
    Platform {
        layout: Some(GCN_LAYOUT),
        memory: Memory {
            apertures: if has_effects { &APERTURES } else { &[] },
            has_loader: has_effects,
            ..PLATFORM.memory
        },
        calls,
        threads,
        arithmetic: Arithmetic { paired: if has_effects { &PAIRED } else { &[] }, ..PLATFORM.arithmetic },
        system: System { foreign_kernel, ..PLATFORM.system },
        ..PLATFORM
    }
}

pub fn promise_not_to_read(operation: &str) -> Option<String> {
    Some(format!("amdgpu-no-{}", operation.strip_prefix("amdgcn.")?.replace('_', "-")))
}
