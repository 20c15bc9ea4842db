//! The text of a finished body: its reached blocks, with phis for their parameters and for the variables.

use super::body::{Body, Source};
use super::error::Error;
use super::reach::Reach;
use super::variables::{Phi, phis};
use std::fmt::Write;

/// Checks `body`, and appends its blocks to `out`.
pub fn print(mut body: Body, out: &mut String) -> Result<(), Error> {
    let reach = Reach::of(&body);
    reach.check(&body)?;
    let mut phis = phis(&mut body, &reach)?;
    for (block, data) in body.blocks.iter().enumerate().skip(1).filter(|(block, _)| reach.numbers[*block].is_some()) {
        for (position, &value) in data.parameters.iter().enumerate() {
            let passed = |&(from, edge): &(usize, usize)| body.exits(from)[edge].arguments[position];
            phis.push(Phi { block, value, incoming: reach.entries[block].iter().map(passed).collect() });
        }
    }
    phis.sort_by_key(|phi| phi.block);

    let mut phis = phis.into_iter().peekable();
    for (block, data) in std::mem::take(&mut body.blocks).into_iter().enumerate() {
        if reach.numbers[block].is_none() {
            continue;
        }
        _ = writeln!(out, "b{block}:");
        if block == 0 {
            *out += &body.slots;
        }
        while let Some(Phi { value, incoming, .. }) = phis.next_if(|phi| phi.block == block) {
            _ = write!(out, "  %v{value} = phi {}", body.values[value].ty);
            for (position, (operand, (from, _))) in incoming.into_iter().zip(&reach.entries[block]).enumerate() {
                *out += if position == 0 { " [" } else { ", [" };
                print_value(&mut body, operand, out);
                _ = write!(out, ", %b{from}]");
            }
            out.push('\n');
        }
        let mut start = 0;
        for (end, operand) in data.holes {
            *out += &data.text[start..end];
            print_value(&mut body, operand, out);
            start = end;
        }
        *out += &data.text[start..];
    }
    Ok(())
}

fn print_value(body: &mut Body, value: usize, out: &mut String) {
    let value = body.resolve(value);
    match &body.values[value].source {
        Source::Constant(text) => *out += text,
        Source::Block(_) | Source::Same(_) => out.extend(["%v", itoa::Buffer::new().format(value)]),
    }
}
