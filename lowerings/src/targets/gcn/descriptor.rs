//! A kernel's descriptor and metadata, for AMDHSA code objects of version 5 and later. Source: LLVM's AMDGPU user
//! guide. The descriptor's float mode is the one in which the rules were matched.

use crate::error::CompileError;
use crate::symbol::Symbol;
use crate::targets::amdgpu::{Job, Kernel, Known, Needs, Total};
use std::fmt::Write;
use truelow_core::function::Area;
use truelow_core::ir::Shape;
use truelow_core::mode::{Denormal, Denormals, FloatMode};
use truelow_semantics::call_layout::is_reference;
use truelow_semantics::gcn::convention::{has_packed_ids, vector_budget};
use truelow_semantics::gcn::kernel::{KernelInputs, USER_INPUTS};
use truelow_semantics::gcn::operands::{Generation, Limits};
use truelow_semantics::target::Target;

/// The implicit arguments that have an x, a y and a z: kind, offset and size.
const HIDDEN: [(&str, u64, u64); 4] =
    [("block_count", 0, 4), ("group_size", 12, 2), ("remainder", 18, 2), ("global_offset", 40, 8)];
const GRID_DIMENSIONS: u64 = 64;

/// The pointers among them, each with the attribute by which a kernel does without it.
const SERVICES: [(&str, u64, &str); 5] = [
    ("hostcall_buffer", 80, "amdgpu-no-hostcall-ptr"),
    ("multigrid_sync_arg", 88, "amdgpu-no-multigrid-sync-arg"),
    ("heap_v1", 96, "amdgpu-no-heap-ptr"),
    ("default_queue", 104, "amdgpu-no-default-queue"),
    ("completion_action", 112, "amdgpu-no-completion-action"),
];
const APERTURES: [(&str, u64); 2] = [("private_base", 192), ("shared_base", 196)];
const QUEUE: u64 = 200;

pub struct Descriptor {
    name: String,
    spelled: String,
    target: Target,
    mode: FloatMode,
    vector_budget: u16,
    inputs: KernelInputs,
    has_stack: bool,
    local_bytes: u64,
    segment: Area,
    group_size: u32,
    required_group: Option<String>,
    arguments: Vec<String>,
}

fn argument(offset: u64, size: u64, kind: &str) -> String {
    format!("{{ .offset: {offset}, .size: {size}, .value_kind: {kind} }}")
}

fn explicit_arguments(job: &Job<'_>) -> Vec<String> {
    let mut arguments = Vec::new();
    for (slot, offset) in job.function.parameters.iter().zip(&job.layout.segment.0) {
        let kind = match slot.shape {
            _ if is_reference(slot) => "by_value",
            Shape::Pointer { space: 1, .. } => "global_buffer, .address_space: global",
            Shape::Pointer { space: 4, .. } => "global_buffer, .address_space: constant",
            Shape::Pointer { space: 3, .. } => {
                &format!("dynamic_shared_pointer, .address_space: local, .pointee_align: {}", slot.pointee_alignment)
            }
            _ => "by_value",
        };
        arguments.extend(slot.in_memory.as_ref().map(|(area, _)| argument(*offset, area.size, kind)));
    }
    arguments
}

fn hidden_arguments(job: &Job<'_>, start: u64, limits: Limits) -> Vec<String> {
    let hidden = |kind: &str, offset: u64, size: u64| argument(start + offset, size, &format!("hidden_{kind}"));
    let mut arguments = Vec::new();
    for (kind, offset, size) in HIDDEN {
        let axes = (0..).zip(["x", "y", "z"]);
        arguments.extend(axes.map(|(index, axis)| hidden(&format!("{kind}_{axis}"), offset + index * size, size)));
    }
    arguments.push(hidden("grid_dims", GRID_DIMENSIONS, 2));
    let services = SERVICES.iter().filter(|(.., promise)| job.function.attribute(promise).is_none());
    arguments.extend(services.map(|(kind, offset, _)| hidden(kind, *offset, 8)));
    if limits.generation < Generation::Gfx9 {
        arguments.extend(APERTURES.map(|(kind, offset)| hidden(kind, offset, 4)));
    }
    arguments.extend(job.layout.kernel_inputs.named("queue_ptr").map(|_| hidden("queue_ptr", QUEUE, 8)));
    arguments
}

impl Descriptor {
    pub fn new(job: &Job<'_>, symbol: &Symbol<'_>, target: &Target, has_stack: bool) -> Self {
        let (function, limits, segment) = (job.function, Limits::of(target), job.layout.segment.1);
        let mut arguments = explicit_arguments(job);
        arguments.extend(job.layout.implicit_offset.into_iter().flat_map(|start| hidden_arguments(job, start, limits)));
        Self {
            name: symbol.name.to_string(),
            spelled: symbol.spelled("", ""),
            target: target.clone(),
            mode: target.mode_for(function.mode),
            vector_budget: vector_budget(function.group_size, limits),
            inputs: job.layout.kernel_inputs.clone(),
            has_stack,
            local_bytes: function.objects.local.size,
            // The scalar unit reads whole dwords.
            segment: Area { size: segment.size.next_multiple_of(4), alignment: segment.alignment.max(4) },
            group_size: function.group_size,
            required_group: function.required_group.map(|[x, y, z]| format!("[{x}, {y}, {z}]")),
            arguments,
        }
    }

    /// One past the last scalar and the last vector register.
    fn registers(&self, total: &Total) -> (u16, u16) {
        if total.has_unknown_callee {
            return (Limits::of(&self.target).usable_scalars(), self.vector_budget);
        }
        let ids = if has_packed_ids(&self.target) { 1 } else { self.inputs.last_axis + 1 };
        (total.scalars.max(self.inputs.end + 1), total.vectors.max(ids))
    }

    fn settings(&self, total: &Total) -> Vec<(String, u64)> {
        let (limits, inputs, mode) = (Limits::of(&self.target), &self.inputs, self.mode);
        let ((scalars, vectors), has_modes) = (self.registers(total), limits.generation < Generation::Gfx12);
        // Bit 0 keeps denormal operands, and bit 1 denormal results.
        let keeps = |it: Denormals| u64::from(it.input == Denormal::Ieee) | u64::from(it.output == Denormal::Ieee) << 1;
        let has_stack = u64::from(self.has_stack);
        let fields = [
            ("group_segment_fixed_size", Some(self.local_bytes)),
            ("private_segment_fixed_size", Some(total.stack)),
            ("kernarg_size", Some(self.segment.size)),
            ("user_sgpr_count", Some(inputs.user_count.into())),
            ("wavefront_size32", limits.is_rdna().then_some((limits.lanes() == 32).into())),
            ("uses_dynamic_stack", Some((total.has_unknown_callee || total.is_recursive).into())),
            ("enable_private_segment", limits.has_flat_scratch.then_some(has_stack)),
            ("system_sgpr_private_segment_wavefront_offset", (!limits.has_flat_scratch).then_some(has_stack)),
            ("system_sgpr_workgroup_id_x", Some(inputs.group_ids[0].into())),
            ("system_sgpr_workgroup_id_y", Some(inputs.group_ids[1].into())),
            ("system_sgpr_workgroup_id_z", Some(inputs.group_ids[2].into())),
            ("system_vgpr_workitem_id", Some(inputs.last_axis.into())),
            ("next_free_vgpr", Some(vectors.into())),
            ("next_free_sgpr", Some(scalars.into())),
            // The accumulation registers would start here.
            ("accum_offset", self.target.has("gfx90a").then_some(vectors.next_multiple_of(4).into())),
            ("reserve_vcc", Some(1)),
            ("float_round_mode_32", Some(0)),
            ("float_round_mode_16_64", Some(0)),
            ("float_denorm_mode_32", Some(keeps(mode.single))),
            ("float_denorm_mode_16_64", Some(keeps(mode.other))),
            ("dx10_clamp", has_modes.then_some(mode.clamp.into())),
            ("ieee_mode", has_modes.then_some(mode.ieee.into())),
            ("workgroup_processor_mode", limits.is_rdna().then_some(1)),
            ("memory_ordered", limits.is_rdna().then_some(1)),
            ("forward_progress", limits.is_rdna().then_some(1)),
        ];
        let user = USER_INPUTS.iter().filter(|(name, _)| inputs.named(name).is_some());
        let user = user.map(|(name, _)| (format!("user_sgpr_{name}"), 1));
        fields.into_iter().filter_map(|(name, value)| Some((name.to_string(), value?))).chain(user).collect()
    }

    fn text(&self, total: &Total) -> String {
        let mut text = format!("\t.section .rodata\n\t.p2align 6\n\t.amdhsa_kernel {}\n", self.spelled);
        for (name, value) in self.settings(total) {
            // Writing to a string cannot fail.
            _ = writeln!(text, "\t\t.amdhsa_{name} {value}");
        }
        text.push_str("\t.end_amdhsa_kernel\n");
        self.write_metadata(total, &mut text);
        text
    }

    fn write_metadata(&self, total: &Total, text: &mut String) {
        // The assembler strips its comments from the YAML too, so punctuation is escaped.
        let escape = |c: char| {
            if c.is_ascii_alphanumeric() || c == '_' { c.to_string() } else { format!("\\U{:08x}", u32::from(c)) }
        };
        let (name, limits) = (self.name.chars().map(escape).collect::<String>(), Limits::of(&self.target));
        // VCC, and from CI to CDNA the pairs for flat scratch and replay, come on top.
        let reserved = match limits.generation {
            Generation::Ci => 4,
            Generation::Vi | Generation::Gfx9 => 6,
            _ => 2,
        };
        let (scalars, vectors) = self.registers(total);
        let fields: [(&str, u64); 8] = [
            ("kernarg_segment_size", self.segment.size),
            ("kernarg_segment_align", self.segment.alignment),
            ("group_segment_fixed_size", self.local_bytes),
            ("private_segment_fixed_size", total.stack),
            ("max_flat_workgroup_size", self.group_size.into()),
            ("wavefront_size", limits.lanes().into()),
            ("sgpr_count", (scalars + reserved).into()),
            ("vgpr_count", vectors.into()),
        ];
        let chip = self.target.name();
        _ = writeln!(text, "\t.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.target: amdgcn-amd-amdhsa--{chip}");
        _ = writeln!(text, "amdhsa.kernels:\n  - .name: !str \"{name}\"\n    .symbol: \"{name}.kd\"");
        fields.iter().for_each(|(name, value)| _ = writeln!(text, "    .{name}: {value}"));
        _ = writeln!(text, "    .uses_dynamic_stack: {}", total.has_unknown_callee || total.is_recursive);
        if self.target.has("gfx90a") || chip == "gfx908" {
            text.push_str("    .agpr_count: 0\n");
        }
        if limits.is_rdna() {
            text.push_str("    .workgroup_processor_mode: 1\n");
        }
        if let Some(sizes) = &self.required_group {
            _ = writeln!(text, "    .reqd_workgroup_size: {sizes}");
        }
        for (index, argument) in self.arguments.iter().enumerate() {
            _ = writeln!(text, "{}      - {argument}", if index == 0 { "    .args:\n" } else { "" });
        }
        text.push_str("...\n\t.end_amdgpu_metadata\n");
    }
}

impl Kernel for Descriptor {
    fn vector_budget(&self) -> u16 {
        self.vector_budget
    }

    fn linked(&self, needs: &Needs, known: &Known) -> Result<String, CompileError> {
        let mut stranger = None;
        let total = needs.total(known, |name, callee| {
            stranger = stranger.or((callee.mode.is_some_and(|mode| mode != self.mode)).then_some(name));
        });
        if let Some(name) = stranger {
            return Err(CompileError::unsupported(format!("running `@{name}`, which asks for another float mode,")));
        }
        if total.vectors > self.vector_budget {
            return Err(CompileError::OutOfRegisters { class: "vector" });
        }
        if total.stack > u32::MAX.into() {
            return Err(CompileError::unsupported("a stack of 4 GiB or more"));
        }
        Ok(self.text(&total))
    }
}
