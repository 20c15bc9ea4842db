//! The rows that targets add to the tables of `truelow_core::ir::treatment` with the same names: the strings, metadata
//! and calling conventions of LLVM 14 to 22 that belong to a backend.

use truelow_core::ir::treatment::Treatment::{Convention, Demand, Harmless, Honoured, Modelled, Promise, Refused};
use truelow_core::ir::treatment::{Class, Idle};

#[rustfmt::skip]
pub const STRINGS_OF_VALUES: &[Class] = &[
    (Promise, "the kernel does not write its parameter, so a copy serves as well", &["nvvm.grid_constant"]),
    (Convention, "the runtime passes it, and not the caller", &["amdgpu-hidden-argument"]),
];

#[rustfmt::skip]
pub const STRINGS_OF_FUNCTIONS: &[Class] = &[
    (Modelled, "sets the float mode", &["amdgpu-ieee", "amdgpu-dx10-clamp"]),
    (Modelled, "bounds or tunes a launch", &[
        "amdgpu-flat-work-group-size", "amdgpu-max-num-workgroups", "nvvm.cluster_dim", "nvvm.maxclusterrank",
        "nvvm.maxnreg", "nvvm.maxntid", "nvvm.minctasm", "nvvm.reqntid",
    ]),
    (Modelled, "is taken as a promise if the function reads that value", &[
        "amdgpu-no-dispatch-ptr", "amdgpu-no-implicitarg-ptr", "amdgpu-no-workgroup-id-x", "amdgpu-no-workgroup-id-y",
        "amdgpu-no-workgroup-id-z", "amdgpu-no-workitem-id-x", "amdgpu-no-workitem-id-y", "amdgpu-no-workitem-id-z",
    ]),
    (Harmless, "promises not to use what truelow cannot read", &[
        "amdgpu-no-agpr", "amdgpu-agpr-alloc", "amdgpu-no-cluster-id-x", "amdgpu-no-cluster-id-y",
        "amdgpu-no-cluster-id-z", "amdgpu-no-completion-action", "amdgpu-no-default-queue", "amdgpu-no-dispatch-id",
        "amdgpu-no-flat-scratch-init", "amdgpu-no-heap-ptr", "amdgpu-no-hostcall-ptr", "amdgpu-no-lds-kernel-id",
        "amdgpu-no-multigrid-sync-arg", "amdgpu-no-queue-ptr",
    ]),
    (Harmless, "tells the runtime what it may leave out", &[
        "amdgpu-implicitarg-num-bytes", "amdgpu-calls", "amdgpu-stack-objects",
    ]),
    (Harmless, "steers llc's choice among right sequences", &[
        "amdgpu-expert-scheduling-mode", "amdgpu-hard-clause-length-limit", "amdgpu-max-memory-clause",
        "amdgpu-max-memory-cluster-dwords", "amdgpu-memory-bound", "amdgpu-nsa-threshold", "amdgpu-post-ra-direction",
        "amdgpu-promote-alloca-to-vector-max-regs", "amdgpu-promote-alloca-to-vector-vgpr-ratio",
        "amdgpu-prealloc-sgpr-spill-vgprs", "amdgpu-sched-strategy", "amdgpu-unroll-threshold", "amdgpu-wave-limiter",
        "amdgpu-wave-priority-threshold", "amdgpu-waves-per-eu",
    ]),
    (Harmless, "is about later chips or shaders", &[
        "amdgpu-cluster-dims", "amdgpu-color-export", "amdgpu-depth-export", "amdgpu-git-ptr-high",
        "amdgpu-ps-wqm-outputs", "amdgpu-sgpr-hazard-boundary-cull", "amdgpu-sgpr-hazard-mem-wait-cull",
        "amdgpu-sgpr-hazard-mem-wait-cull-threshold", "amdgpu-sgpr-hazard-wait", "InitialPSInputAddr",
    ]),
    (Harmless, "allows what only an atomic that is refused could use", &["amdgpu-unsafe-fp-atomics"]),
    (Harmless, "truelow writes no table of jumps and no call of its own", &["nvptx-libcall-callee"]),
    (Demand, "asks for a place, a limit or a record that truelow does not keep", &[
        "amdgpu-gds-size", "amdgpu-lds-size", "amdgpu-num-sgpr", "amdgpu-num-vgpr", "nvvm.blocksareclusters",
    ]),
    (Convention, "changes which registers or addresses the function is given, or must keep", &[
        "amdgpu-32bit-address-high-bits", "amdgpu-dynamic-vgpr-block-size",
    ]),
    (Refused, "gives the body another meaning", &["nvptx-f32ftz"]),
];

#[rustfmt::skip]
pub const IDLE_STRINGS: &[Idle] = &[
    ("0", &[
        "amdgpu-gds-size", "amdgpu-lds-size", "amdgpu-num-sgpr", "amdgpu-num-vgpr", "amdgpu-32bit-address-high-bits",
        "amdgpu-dynamic-vgpr-block-size",
    ]),
];

#[rustfmt::skip]
pub const ATTACHMENTS: &[Class] = &[
    (Harmless, "is a hint", &["amdgpu.last.use"]),
    (Promise, "is about memory or a pointer", &[
        "amdgpu.noclobber", "amdgpu.uniform", "amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory",
        "amdgpu.ignore.denormal.mode",
    ]),
];

#[rustfmt::skip]
pub const NAMED: &[Class] = &[
    (Modelled, "marks and tunes kernels", &["nvvm.annotations"]),
    (Harmless, "says what made the module", &["nvvmir.version"]),
    (Demand, "asks for a section that truelow does not write, unless it is empty", &[
        "amdgpu.pal.metadata", "amdgpu.pal.metadata.msgpack",
    ]),
];

#[rustfmt::skip]
pub const MODULE_FLAGS: &[Class] = &[
    (Harmless, "is about calls or code that are refused", &[
        "nvvm-reflect-ftz", "nvvm-reflect-prec-sqrt", "amdgpu_hostcall", "amdgpu_printf_kind",
    ]),
    (Honoured, "shapes a kernel's arguments", &["amdhsa_code_object_version", "amdgpu_code_object_version"]),
];

/// Those that are modelled are the shaders'.
#[rustfmt::skip]
pub const CONVENTIONS: &[Class] = &[
    (Modelled, "turns the IEEE bit off", &[
        "amdgpu_vs", "amdgpu_ls", "amdgpu_hs", "amdgpu_es", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs", "amdgpu_cs_chain",
        "amdgpu_cs_chain_preserve",
    ]),
    (Harmless, "only says where values are passed", &[
        "amdgpu_kernel", "amdgpu_gfx", "ptx_kernel", "ptx_device", "x86_64_sysvcc", "win64cc", "x86_stdcallcc",
        "x86_fastcallcc", "x86_thiscallcc", "x86_vectorcallcc", "x86_regcallcc", "intel_ocl_bicc", "arm_apcscc",
        "arm_aapcscc", "arm_aapcs_vfpcc", "aarch64_vector_pcs",
    ]),
];
