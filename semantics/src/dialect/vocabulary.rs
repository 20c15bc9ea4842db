//! The names that the targets add to LLVM IR, gathered for the reader.

use super::{amdgpu, nvptx, treatment, triple};
use truelow_core::ir::vocabulary::{Intrinsics, Launch, Vocabulary};

pub static VOCABULARY: Vocabulary = Vocabulary {
    platform: triple::platform,
    strings_of_values: treatment::STRINGS_OF_VALUES,
    strings_of_functions: treatment::STRINGS_OF_FUNCTIONS,
    idle_strings: treatment::IDLE_STRINGS,
    attachments: treatment::ATTACHMENTS,
    named: treatment::NAMED,
    module_flags: treatment::MODULE_FLAGS,
    conventions: treatment::CONVENTIONS,
    kernel_conventions: &["amdgpu_kernel", "ptx_kernel"],
    types: &["x86_fp80", "x86_mmx", "x86_amx", "ppc_fp128"],
    extended_type: "x86_fp80",
    ieee_attribute: "amdgpu-ieee",
    clamp_attribute: "amdgpu-dx10-clamp",
    launch: Launch {
        group_size_attribute: "amdgpu-flat-work-group-size",
        group_count_attribute: "amdgpu-max-num-workgroups",
        directives: nvptx::DIRECTIVES,
        values: &["amdgcn.work", "amdgcn.dispatch_ptr", "amdgcn.implicitarg_ptr", "r600.", "nvvm."],
        promise_not_to_read: amdgpu::promise_not_to_read,
    },
    intrinsics: Intrinsics {
        synonym: nvptx::synonym,
        two_results: &[
            ("llvm.amdgcn.div.scale", ["amdgcn.div_scale", "amdgcn.div_scale_flag"]),
            ("llvm.x86.addcarry.32", ["x86.adc_carry", "x86.adc"]),
            ("llvm.x86.addcarry.64", ["x86.adc_carry", "x86.adc"]),
            ("llvm.x86.subborrow.32", ["x86.sbb_carry", "x86.sbb"]),
            ("llvm.x86.subborrow.64", ["x86.sbb_carry", "x86.sbb"]),
        ],
        packing: &["nvvm."],
    },
};
