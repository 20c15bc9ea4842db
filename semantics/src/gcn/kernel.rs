//! What the hardware gives an AMDHSA kernel in registers. Source: "Initial Kernel Execution State" in LLVM's AMDGPU user
//! guide. As in LLVM, a kernel asks for each input unless an attribute says that it has no need of it.

use super::convention::{GROUP_IDS, WORK_ITEM_IDS, has_calls, may_read};
use super::operands::{Generation, Limits};
use crate::call_layout::uses;
use crate::target::Target;
use rustc_hash::FxHashMap;
use truelow_core::function::Function;

pub const FLAT_SCRATCH_INIT: &str = "flat_scratch_init";

/// The user SGPRs in their order, each by its name in a descriptor and with its number of registers.
pub const USER_INPUTS: [(&str, u16); 7] = [
    ("private_segment_buffer", 4),
    ("dispatch_ptr", 2),
    ("queue_ptr", 2),
    ("kernarg_segment_ptr", 2),
    ("dispatch_id", 2),
    (FLAT_SCRATCH_INIT, 2),
    ("private_segment_size", 1),
];

#[derive(Clone, Debug, Default)]
pub struct KernelInputs {
    /// The first register of each of [`USER_INPUTS`] that it asks for.
    pub user: [Option<u16>; USER_INPUTS.len()],
    pub user_count: u16,
    /// Whether it asks for the work-group's id along each axis. Before GFX12 those follow the user SGPRs.
    pub group_ids: [bool; 3],
    /// The register after those, which has the wave's offset in private memory unless the hardware keeps that.
    pub end: u16,
    /// The last axis whose work-item id it asks for.
    pub last_axis: u16,
}

impl KernelInputs {
    pub fn new(function: &Function, target: &Target, has_segment: bool) -> Self {
        let limits = Limits::of(target);
        let may_use_flat_scratch = has_calls(function)
            || uses(function, "private_aperture")
            || function.attribute("amdgpu-no-flat-scratch-init").is_none();
        let mut inputs = Self::default();
        for (first, (name, count)) in inputs.user.iter_mut().zip(USER_INPUTS) {
            let is_wanted = match name {
                "private_segment_buffer" => !limits.has_flat_scratch,
                "kernarg_segment_ptr" => has_segment || uses(function, "amdgcn.kernarg_segment_ptr"),
                FLAT_SCRATCH_INIT => {
                    may_use_flat_scratch && !limits.has_flat_scratch && limits.generation > Generation::Si
                }
                "private_segment_size" => false,
                _ => may_read(function, &format!("amdgcn.{name}")),
            };
            if is_wanted {
                *first = Some(inputs.user_count);
                inputs.user_count += count;
            }
        }
        inputs.group_ids = [true, may_read(function, GROUP_IDS[1]), may_read(function, GROUP_IDS[2])];
        let ids = if limits.generation == Generation::Gfx12 { 0 } else { inputs.ids_before(3) };
        // This chip starts waves of 32 wrongly unless it sets 16 registers.
        if target.name() == "gfx1100" && limits.lanes() == 32 {
            inputs.user_count = inputs.user_count.max(16 - ids);
        }
        inputs.end = inputs.user_count + ids;
        inputs.last_axis = WORK_ITEM_IDS.iter().rposition(|name| may_read(function, name)).unwrap_or(0) as u16;
        inputs
    }

    fn ids_before(&self, axis: usize) -> u16 {
        self.group_ids[..axis].iter().map(|is_wanted| u16::from(*is_wanted)).sum()
    }

    pub fn group_id(&self, axis: usize) -> u16 {
        self.user_count + self.ids_before(axis)
    }

    pub fn named(&self, name: &str) -> Option<u16> {
        self.user[USER_INPUTS.iter().position(|(known, _)| *known == name)?]
    }
}

/// What a descriptor asks for, if it suits the target and code that goes up to this vector register.
pub fn read_inputs(
    settings: &FxHashMap<&str, Option<u64>>,
    last_vector: u16,
    limits: Limits,
) -> Result<KernelInputs, String> {
    let setting = |name: &str, default: u16| match settings.get(name) {
        Some(value) => {
            value.filter(|it| *it <= 32).map(|it| it as u16).ok_or_else(|| format!("such a value for `{name}`"))
        }
        None => Ok(default),
    };
    if setting("wavefront_size32", limits.is_rdna().into())? != u16::from(limits.lanes() == 32) {
        return Err("a kernel for another size of wave".to_string());
    }
    if setting("user_sgpr_kernarg_preload_length", 0)? + setting("system_sgpr_workgroup_info", 0)? > 0 {
        return Err("a kernel with preloaded arguments or a work-group's information".to_string());
    }
    if settings.get("next_free_vgpr").copied().flatten().is_some_and(|count| count.max(1) <= last_vector.into()) {
        return Err(format!("v{last_vector}, which the descriptor does not ask for,"));
    }
    let mut inputs = KernelInputs::default();
    for (first, (name, count)) in inputs.user.iter_mut().zip(USER_INPUTS) {
        if setting(&format!("user_sgpr_{name}"), 0)? == 1 {
            *first = Some(inputs.user_count);
            inputs.user_count += count;
        }
    }
    let count = setting("user_sgpr_count", inputs.user_count)?;
    if count < inputs.user_count {
        return Err("such a value for `user_sgpr_count`".to_string());
    }
    inputs.user_count = count;
    for (is_wanted, axis) in inputs.group_ids.iter_mut().zip(["x", "y", "z"]) {
        *is_wanted = setting(&format!("system_sgpr_workgroup_id_{axis}"), (axis == "x").into())? == 1;
    }
    inputs.end = inputs.user_count + if limits.generation == Generation::Gfx12 { 0 } else { inputs.ids_before(3) };
    inputs.last_axis = setting("system_vgpr_workitem_id", 0)?.min(2);
    Ok(inputs)
}
