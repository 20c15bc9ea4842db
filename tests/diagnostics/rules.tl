truelow 2 // error: this release reads version 1

add(x: i32, 0) => x // error: expected `combine`

combine no_arrow
    add(x: i32, 0) x // error: expected `if`, `prefer` or `=>`

combine unclosed
    add(x: i32, 0 => x // error: expected `,` or `)`

combine unknown_operation
    plus(x: i32, 0) => x // error: `plus` is not an operation

combine unknown_name
    add(x: i32, 0)
 => y // error: unknown name `y`

combine untyped
    add(x, y) => x // error: the types of `add` are not settled

combine mistyped
    add(x: U, y) => x // error: unknown type `U`

combine mixed_widths
    zext[i64](x: i32) => x // error: expected `i64`, found `i32`

combine too_large
    add(x: i8, 256) => x // error: 256 does not fit in `i8`

combine wrong_arity
    add(x: i32) => x // error: `add` takes 2 operands, not 1

combine unsigned_or_signed
    add(x: i32, #C) if C < 4 => x // error: write `<u` or `<s`

combine guard_on_a_value
    add(x: i32, y) if y == 0 => x // error: ask the facts with `known(...)`

combine negated_fact
    add(x: i32, y) if !known(y == 0) => x // error: `known` stands alone

combine sole_use_in_a_guard
    add(x: i32, y) if one_use(y) => x // error: in a rule's `prefer`

combine instruction_in_a_rewrite
    add(x: i32, y) => v_add_co(x, y) // error: only a `select` rule gives instructions

select operation_in_a_selection on gcn
    add(x: i32, y) => add(y, x) // error: is a generic operation

select unknown_feature on gfx // error: unknown feature `gfx`
    add(x: i32, y) => v_add_co(x, y)

combine own_root
    whole @ add(x: i32, y) => whole // error: cannot use the value that it replaces

combine folds_an_approximation on gcn
    amdgcn.rcp(#X: f32) => {rcp_f32(X)} // error: an opaque function has no value

combine twice
    xor(x: i32, x) => 0
combine twice // error: another rule is named `twice`
    sub(x: i32, x) => 0

expand there // error: never ends
    fneg(x: f32) => fabs(x)
expand back
    fabs(x: f32) => fneg(x)

fn again(x) = again(x) // error: no recursion
combine recursive
    add(x: i32, #C) if again(C) == 0 => x

fn twice(a) = a
fn twice(a) = a + a // error: `twice` is defined already

op narrow(a: i32) -> i8 = a // error: expected `i8`, found `i32`

op huge(a: i99999999) -> i32 = 0 // error: unknown type

inst v_new(a: b32) -> b32 on gcn as vop9 = a // error: unknown format

inst v_new(a: b32) -> b32 on gcn as vop1("v_a; v_b") = a // error: a mnemonic is letters

inst v_new(a: b32) -> b32 on gcn as vop1 = if is_poison(a) then 0 else a // error: only an `op` knows of poison

inst v_new(a: b32, b: b32) -> b32 on gcn as vop1 = a // error: this format cannot hold the operands

select modified_integer on gcn
    fneg(a: f32) => v_xor_b32(neg_f32(a), 0) // error: cannot take this modifier

select clamped_register on gcn
    fabs(a: f32) => clamp_f32(a) // error: must stand directly on an instruction

select variable_immediate on gcn
    add(a: i32, b) => s_addk_i32(a, b) // error: needs a constant here

select scalar_of_vector on gcn
    add(a: i32, b) => s_add_i32(v_not_b32(a), b) // error: needs a uniform value here

select modifier_of_instruction on gcn
    fsub(a: f32, b) => neg_f32(v_sub_f32(b, a)) // error: has no other instructions
