//! The float modes in which each target runs functions, and so those in which its rules are proven.

use crate::target::Target;
use truelow_core::mode::{Denormals, FloatMode};

#[doc(hidden)]
impl Target {
    /// The mode in which a function that asks for `wanted` runs. R600 has only one, and only GCN before GFX12 has its two bits.
    pub fn mode_for(&self, wanted: FloatMode) -> FloatMode {
        match self.features()[0] {
            "r600" => self.modes()[0],
            "nvptx" => FloatMode { ieee: true, clamp: true, any_nan_payload: true, ..wanted },
            "x86" => FloatMode { ieee: true, clamp: true, ..wanted },
            _ if self.has("gfx12") => FloatMode { ieee: true, clamp: true, ..wanted },
            _ => wanted,
        }
    }

    /// The modes in which functions are compiled, and so those in which rules are proven. The default is first.
    pub fn modes(&self) -> Vec<FloatMode> {
        if self.has("x86") {
            return vec![FloatMode::IEEE];
        }
        if self.has("r600") {
            return vec![FloatMode { single: Denormals::FLUSHED, ..FloatMode::IEEE }];
        }
        if self.has("nvptx") {
            // `.ftz` cannot flush operands alone. Results never have to be flushed.
            let singles = [Denormals::KEPT, Denormals::FLUSHED, Denormals::OUTPUTS_FLUSHED];
            return singles.map(|single| self.mode_for(FloatMode { single, ..FloatMode::IEEE })).into();
        }
        let settings = [Denormals::KEPT, Denormals::FLUSHED, Denormals::OUTPUTS_FLUSHED, Denormals::INPUTS_FLUSHED];
        let mut modes = Vec::with_capacity(64);
        for (ieee, clamp) in [(true, true), (false, true), (true, false), (false, false)] {
            for other in settings {
                modes.extend(settings.map(|single| FloatMode { single, other, ieee, clamp, ..FloatMode::IEEE }));
            }
        }
        modes.retain(|mode| self.mode_for(*mode) == *mode);
        // A counterexample is then shown in a common mode, if there is one.
        modes.sort_by_key(FloatMode::is_mixed);
        modes
    }
}
