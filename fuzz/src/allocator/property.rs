//! Allocates one random function, and checks the result.

use super::functions::random_machine;
use crate::Choices;
use truelow_lowerings::internal::allocation::{
    Schedule, Semantics, allocate, check_allocation, check_schedule, show_allocation, show_function,
};

/// Says whether the function spilled.
pub fn allocation_is_accepted(data: &[u8]) -> bool {
    let machine = random_machine(&mut Choices::new(data));
    let (function, file) = (&machine.function, &machine.file);
    let mut schedule = Schedule::default();
    for block in &function.blocks {
        schedule.order.extend(block.ids());
        schedule.end_block();
    }
    let listing = || show_function(function, |block| schedule.of(block).to_vec());
    let allocation = check_schedule(function, &schedule)
        .and_then(|()| allocate(function, &schedule, file, &machine))
        .unwrap_or_else(|error| panic!("{error}\n{}", listing()));
    if let Err(error) = check_allocation(function, &schedule, file, &allocation, &machine) {
        panic!("{error}\n{}\n{}", listing(), show_allocation(&allocation, |it| machine.show(it)));
    }
    allocation.spill_bytes > 0
}
