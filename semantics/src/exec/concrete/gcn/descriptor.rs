//! Reads what a kernel's descriptor asks the hardware for.

use crate::gcn::kernel::{KernelInputs, USER_INPUTS};
use crate::gcn::operands::Limits;
use rustc_hash::FxHashMap;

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
    inputs.user_count = setting("user_sgpr_count", inputs.user_count)?;
    for (is_wanted, axis) in inputs.group_ids.iter_mut().zip(["x", "y", "z"]) {
        *is_wanted = setting(&format!("system_sgpr_workgroup_id_{axis}"), (axis == "x").into())? == 1;
    }
    inputs.last_axis = setting("system_vgpr_workitem_id", 0)?.min(2);
    Ok(inputs)
}
