// It hides built-in names, but its tokens allow only one order.
truelow 1

fn low_mask(count) = low_mask(count) | 1
fn popcount(x) = 1

select doubled on gcn
    add(x: i32, x) prefer low_mask((0: i32)) == 1 => v_lshlrev_b32({popcount(0)}, x)
