//! Z3 as a library. It saves starting a process, but it can only be asked to stop at its deadline, not killed.

use super::{Answer, Script, SolverError, read_bits};
use std::time::Instant;
use z3::ast::BV;
use z3::{SatResult, Tactic};

pub fn solve(script: &Script, deadline: Instant) -> Result<Answer, SolverError> {
    let limit = deadline.saturating_duration_since(Instant::now());
    if limit.as_millis() == 0 {
        return Ok(Answer::Unknown);
    }
    let tactic = script
        .logic
        .z3_tactics()
        .iter()
        .fold(Tactic::create_skip(), |tactic, name| tactic.and_then(&Tactic::new(name)));
    let solver = tactic.try_for(limit).solver();
    solver.from_string(script.commands.join("\n"));
    let assertions = script.commands.iter().filter(|command| command.starts_with("(assert")).count();
    if solver.get_assertions().len() != assertions {
        return Err(SolverError::Failed("the Z3 library did not accept a script".to_string()));
    }
    Ok(match solver.check() {
        SatResult::Unsat => Answer::Unsat,
        SatResult::Unknown => Answer::Unknown,
        SatResult::Sat => {
            let model = solver.get_model();
            let value = |(name, width): &(String, u32)| {
                read_bits(&model.as_ref()?.eval(&BV::new_const(&name[..], *width), true)?.to_string(), *width)
            };
            script.wanted.iter().map(value).collect::<Option<_>>().map_or(Answer::Unknown, Answer::Sat)
        }
    })
}
