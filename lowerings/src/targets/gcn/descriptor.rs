//! A kernel's descriptor and metadata, for AMDHSA code objects of version 5 and later. Source: LLVM's AMDGPU user
//! guide. The descriptor's float mode is the one in which the rules were matched.

use crate::symbol::Symbol;
use crate::targets::amdgpu::Job;
use std::fmt::Write;
use truelow_core::ir::Shape;
use truelow_core::mode::{Denormal, Denormals};
use truelow_semantics::call_layout::is_reference;
use truelow_semantics::gcn::convention::{IMPLICIT_ARGUMENTS, WAVE_OFFSET, WORK_ITEM_IDS};
use truelow_semantics::gcn::{V0, VCC};
use truelow_semantics::target::Target;

/// The implicit arguments that the runtime is asked for: kind, offset and size. Each has an x, a y and a z.
const HIDDEN: [(&str, u64, u64); 4] =
    [("block_count", 0, 4), ("group_size", 12, 2), ("remainder", 18, 2), ("global_offset", 40, 8)];
const GRID_DIMENSIONS: u64 = 64;

pub struct Descriptor<'a> {
    job: &'a Job<'a>,
    symbol: &'a Symbol<'a>,
    target: &'a Target,
    private_bytes: u32,
    /// One past the last register of each bank.
    scalars: u16,
    vectors: u16,
    /// The last axis whose work-item id it reads.
    last_axis: u16,
}

impl<'a> Descriptor<'a> {
    pub fn new(
        job: &'a Job<'a>,
        symbol: &'a Symbol<'a>,
        target: &'a Target,
        private_bytes: u32,
        registers: impl Iterator<Item = u16>,
    ) -> Self {
        let reads = |name: &&str| job.layout.specials.iter().any(|special| special.name == *name);
        let last_axis = WORK_ITEM_IDS.iter().rposition(reads).unwrap_or(0) as u16;
        let (mut scalars, mut vectors) = (WAVE_OFFSET + 1, last_axis + 1);
        for register in registers.chain(job.layout.table.map(|first| first + 1)) {
            match register {
                ..VCC => scalars = scalars.max(register + 1),
                V0.. => vectors = vectors.max(register - V0 + 1),
                _ => {}
            }
        }
        Self { job, symbol, target, private_bytes, scalars, vectors, last_axis }
    }

    /// The scalar unit reads whole dwords.
    fn segment_size(&self) -> u64 {
        self.job.layout.segment.1.size.next_multiple_of(4)
    }

    pub fn write(&self, text: &mut String) {
        let (function, mode) = (self.job.function, self.job.function.mode);
        // Bit 0 keeps denormal operands, and bit 1 denormal results.
        let keeps = |it: Denormals| u64::from(it.input == Denormal::Ieee) | u64::from(it.output == Denormal::Ieee) << 1;
        let (has_stack, has_descriptor) = (u64::from(self.private_bytes > 0), !self.target.has("gfx942"));
        let fields: [(&str, Option<u64>); 22] = [
            ("group_segment_fixed_size", Some(function.objects.local.size)),
            ("private_segment_fixed_size", Some(self.private_bytes.into())),
            ("kernarg_size", Some(self.segment_size())),
            ("user_sgpr_private_segment_buffer", has_descriptor.then_some(1)),
            ("user_sgpr_dispatch_ptr", Some(1)),
            ("user_sgpr_kernarg_segment_ptr", Some(1)),
            ("system_sgpr_workgroup_id_x", Some(1)),
            ("system_sgpr_workgroup_id_y", Some(1)),
            ("system_sgpr_workgroup_id_z", Some(1)),
            ("system_sgpr_private_segment_wavefront_offset", has_descriptor.then_some(has_stack)),
            ("system_vgpr_workitem_id", Some(self.last_axis.into())),
            ("next_free_vgpr", Some(self.vectors.into())),
            ("next_free_sgpr", Some(self.scalars.into())),
            ("reserve_vcc", Some(1)),
            ("float_round_mode_32", Some(0)),
            ("float_round_mode_16_64", Some(0)),
            ("float_denorm_mode_32", Some(keeps(mode.single))),
            ("float_denorm_mode_16_64", Some(keeps(mode.other))),
            ("dx10_clamp", Some(mode.clamp.into())),
            ("ieee_mode", Some(mode.ieee.into())),
            ("enable_private_segment", (!has_descriptor).then_some(has_stack)),
            // The accumulation registers would start here.
            ("accum_offset", self.target.has("gfx90a").then_some(self.vectors.next_multiple_of(4).into())),
        ];
        // Writing to a string cannot fail.
        _ = writeln!(text, "\t.section .rodata\n\t.p2align 6\n\t.amdhsa_kernel {}", self.symbol.spelled("", ""));
        for (name, value) in fields {
            if let Some(value) = value {
                _ = writeln!(text, "\t\t.amdhsa_{name} {value}");
            }
        }
        text.push_str("\t.end_amdhsa_kernel\n");
        self.write_metadata(text);
    }

    fn arguments(&self) -> Vec<String> {
        let argument =
            |offset: u64, size: u64, kind: &str| format!("{{ .offset: {offset}, .size: {size}, .value_kind: {kind} }}");
        let mut arguments = Vec::new();
        for (slot, offset) in self.job.function.parameters.iter().zip(&self.job.layout.segment.0) {
            let kind = match slot.shape {
                _ if is_reference(slot) => "by_value",
                Shape::Pointer { space: 1, .. } => "global_buffer, .address_space: global",
                Shape::Pointer { space: 4, .. } => "global_buffer, .address_space: constant",
                Shape::Pointer { space: 3, .. } => &format!(
                    "dynamic_shared_pointer, .address_space: local, .pointee_align: {}",
                    slot.pointee_alignment
                ),
                _ => "by_value",
            };
            arguments.extend(slot.in_memory.as_ref().map(|(area, _)| argument(*offset, area.size, kind)));
        }
        for start in
            self.job.layout.specials.iter().filter(|special| special.name == IMPLICIT_ARGUMENTS).map(|it| it.addend)
        {
            for (kind, offset, size) in HIDDEN {
                let axes = (0..).zip(["x", "y", "z"]);
                arguments.extend(axes.map(|(index, axis)| {
                    argument(start + offset + index * size, size, &format!("hidden_{kind}_{axis}"))
                }));
            }
            arguments.push(argument(start + GRID_DIMENSIONS, 2, "hidden_grid_dims"));
        }
        arguments
    }

    fn write_metadata(&self, text: &mut String) {
        // The assembler strips its comments from the YAML too, so punctuation is escaped.
        let escape = |c: char| {
            if c.is_ascii_alphanumeric() || c == '_' { c.to_string() } else { format!("\\U{:08x}", u32::from(c)) }
        };
        let (function, name) = (self.job.function, self.symbol.name.chars().map(escape).collect::<String>());
        // VCC, and from CI on the pairs for flat scratch and replay, come on top.
        let reserved = if self.target.has("si") {
            2
        } else if self.target.has("ci") {
            4
        } else {
            6
        };
        let fields: [(&str, u64); 8] = [
            ("kernarg_segment_size", self.segment_size()),
            ("kernarg_segment_align", self.job.layout.segment.1.alignment.max(4)),
            ("group_segment_fixed_size", function.objects.local.size),
            ("private_segment_fixed_size", self.private_bytes.into()),
            ("max_flat_workgroup_size", function.group_size.into()),
            ("wavefront_size", 64),
            ("sgpr_count", (self.scalars + reserved).into()),
            ("vgpr_count", self.vectors.into()),
        ];
        _ = writeln!(
            text,
            "\t.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.target: amdgcn-amd-amdhsa--{}",
            self.target
        );
        _ = writeln!(text, "amdhsa.kernels:\n  - .name: !str \"{name}\"\n    .symbol: \"{name}.kd\"");
        fields.iter().for_each(|(name, value)| _ = writeln!(text, "    .{name}: {value}"));
        if self.target.has("gfx90a") || self.target.name() == "gfx908" {
            text.push_str("    .agpr_count: 0\n");
        }
        if let Some([x, y, z]) = function.required_group {
            _ = writeln!(text, "    .reqd_workgroup_size: [{x}, {y}, {z}]");
        }
        for (index, argument) in self.arguments().iter().enumerate() {
            _ = writeln!(text, "{}      - {argument}", if index == 0 { "    .args:\n" } else { "" });
        }
        text.push_str("...\n\t.end_amdgpu_metadata\n");
    }
}
