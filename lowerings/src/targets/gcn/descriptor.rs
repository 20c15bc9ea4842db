//! A kernel's descriptor, and the metadata that repeats it, for AMDHSA code objects of version 5 and later. Source: LLVM's AMDGPU user
//! guide. The descriptor's float mode is the one in which the rules were matched.

use super::metadata;
use crate::emit::amdhsa::Description;
use crate::error::CompileError;
use crate::symbol::Symbol;
use crate::targets::amdgpu::{Job, Kernel, Known, Needs, Total};
use rmpv::Value;
use std::fmt::Write;
use truelow_core::function::Area;
use truelow_core::mode::{Denormal, Denormals, FloatMode};
use truelow_semantics::gcn::code::descriptor::{Settings, reserved_scalars};
use truelow_semantics::gcn::convention::{has_packed_ids, vector_budget};
use truelow_semantics::gcn::kernel::{KernelInputs, USER_INPUTS};
use truelow_semantics::gcn::operands::{Generation, Limits};
use truelow_semantics::target::Target;

pub struct Descriptor {
    spelled: String,
    target: Target,
    mode: FloatMode,
    vector_budget: u16,
    inputs: KernelInputs,
    has_stack: bool,
    local_bytes: u64,
    segment: Area,
    /// The metadata that no callee changes.
    metadata: Vec<(&'static str, Value)>,
}

impl Descriptor {
    pub fn new(job: &Job<'_>, symbol: &Symbol<'_>, target: &Target, has_stack: bool) -> Self {
        let (function, limits, segment) = (job.function, Limits::of(target), job.layout.segment.1);
        Self {
            metadata: metadata::of_source(job, symbol.name, limits),
            spelled: symbol.spelled("", ""),
            target: target.clone(),
            mode: target.mode_for(function.mode),
            vector_budget: vector_budget(function.group_size, limits),
            inputs: job.layout.kernel_inputs.clone(),
            has_stack,
            local_bytes: function.objects.local_end(),
            // The scalar unit reads whole dwords.
            segment: Area { size: segment.size.next_multiple_of(4), alignment: segment.alignment.max(4) },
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

    fn settings(&self, total: &Total) -> Settings {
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

    fn metadata(&self, total: &Total) -> Vec<(&'static str, Value)> {
        let (limits, (scalars, vectors)) = (Limits::of(&self.target), self.registers(total));
        let has_accumulators = self.target.has("gfx90a") || self.target.name() == "gfx908";
        let numbers: [(&str, Option<u64>); 9] = [
            (".kernarg_segment_size", Some(self.segment.size)),
            (".kernarg_segment_align", Some(self.segment.alignment)),
            (".group_segment_fixed_size", Some(self.local_bytes)),
            (".private_segment_fixed_size", Some(total.stack)),
            (".wavefront_size", Some(limits.lanes().into())),
            (".sgpr_count", Some((scalars + reserved_scalars(limits.generation)).into())),
            (".vgpr_count", Some(vectors.into())),
            (".agpr_count", has_accumulators.then_some(0)),
            (".workgroup_processor_mode", limits.is_rdna().then_some(1)),
        ];
        let mut all = self.metadata.clone();
        all.extend(numbers.into_iter().filter_map(|(key, number)| Some((key, number?.into()))));
        all.push((".uses_dynamic_stack", (total.has_unknown_callee || total.is_recursive).into()));
        all
    }
}

impl Kernel for Descriptor {
    fn vector_budget(&self) -> u16 {
        self.vector_budget
    }

    fn linked(&self, needs: &Needs, known: &Known) -> Result<Description, CompileError> {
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
        Ok(Description { settings: self.settings(&total), metadata: self.metadata(&total) })
    }

    fn text(&self, description: &Description) -> String {
        let mut text = format!("\t.section .rodata\n\t.p2align 6\n\t.amdhsa_kernel {}\n", self.spelled);
        for (name, value) in &description.settings {
            // Writing to a string cannot fail.
            _ = writeln!(text, "\t\t.amdhsa_{name} {value}");
        }
        text + "\t.end_amdhsa_kernel\n" + &metadata::text(&description.metadata, &self.target)
    }
}
