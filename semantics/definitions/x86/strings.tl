// SSE4.2's string compares, on 16 bytes or 8 words. A vector is one integer here, and so is a bit for each element.
//
// Bits 0 and 1 of the control give the elements' size and sign, 2 and 3 the comparison, 4 and 5 the negation, and 6 the
// form of the result.
truelow 1

fn lower_part(v: V) = v[0..V.bits /u 2]
fn upper_part(v: V) = v[V.bits /u 2..V.bits]

// Which elements of `text` pass a test against `x`. These and the next build on the one for half as many elements.
fn where_{TEST}_1(text, x) for (TEST, OP) in (equal, ==), (above, >u), (below, <u) = text OP x

fn where_{TEST}_{N}(text, x) for TEST in equal, above, below for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = concat(where_{TEST}_{HALF}(upper_part(text), x), where_{TEST}_{HALF}(lower_part(text), x))

fn same_1(a, b) = a == b

fn same_{N}(a, b) for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = concat(same_{HALF}(upper_part(a), upper_part(b)), same_{HALF}(lower_part(a), lower_part(b)))

fn spread_1(bit, E) = sign_extend(bit, E)

fn spread_{N}(marks, E) for (N, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = concat(spread_{HALF}(upper_part(marks), E), spread_{HALF}(lower_part(marks), E))

// `valid` has a bit for each element of `pattern`, and `text` has N elements.
fn any_of_{N}_1(pattern, valid, text) for N in 8, 16 = if valid then where_equal_{N}(text, pattern) else 0

fn in_ranges_{N}_2(pattern, valid, text) for N in 8, 16
    = if valid[1] then ~(where_below_{N}(text, lower_part(pattern)) | where_above_{N}(text, upper_part(pattern))) else 0

fn {KIND}_{N}_{COUNT}(pattern, valid, text) for N in 8, 16
    for (KIND, COUNT, HALF) in (any_of, 2, 1), (any_of, 4, 2), (any_of, 8, 4), (any_of, 16, 8),
                               (in_ranges, 4, 2), (in_ranges, 8, 4), (in_ranges, 16, 8)
    = {KIND}_{N}_{HALF}(lower_part(pattern), lower_part(valid), text)
    | {KIND}_{N}_{HALF}(upper_part(pattern), upper_part(valid), text)

/// Where the pattern does not start. What would lie past the register counts as a match.
fn mismatches_{N}_1(pattern, valid, text, has_text) for N in 8, 16
    = if valid then ~(where_equal_{N}(text, pattern) & has_text) else 0

fn mismatches_{N}_{COUNT}(pattern, valid, text, has_text)
    for N in 8, 16 for (COUNT, HALF) in (2, 1), (4, 2), (8, 4), (16, 8)
    = mismatches_{N}_{HALF}(lower_part(pattern), lower_part(valid), text, has_text)
    | mismatches_{N}_{HALF}(upper_part(pattern), upper_part(valid), text, has_text) >>u HALF

/// The elements before the first zero, or as many as the magnitude of `length`.
fn implicit_{N}(text, length) for (N, E) in (8, i16), (16, i8) = low_mask(trailing_zeros(where_equal_{N}(text, (0: E))))
fn explicit_{N}(text, length) for N in 8, 16 = low_mask(absolute(length))[0..N]

fn compared_{N}(pattern, has_pattern, text, has_text, control)
    for (N, SIGNS) in (8, 0x8000_8000_8000_8000_8000_8000_8000_8000), (16, 0x8080_8080_8080_8080_8080_8080_8080_8080)
    = let bias = if control[1] then SIGNS else (0: i128)
      let found =
          if control[2..4] == 0 then any_of_{N}_{N}(pattern, has_pattern, text) & has_text
          else if control[2..4] == 1 then in_ranges_{N}_{N}(pattern ^ bias, has_pattern, text ^ bias) & has_text
          else if control[2..4] == 2 then same_{N}(pattern, text) & has_pattern & has_text | ~(has_pattern | has_text)
          else ~mismatches_{N}_{N}(pattern, has_pattern, text, has_text)
      if !control[4] then found else if control[5] then found ^ has_text else ~found

/// All that the instruction gives: the mask, then a byte each for the index, the flags C, Z, S and O, and "neither
/// C nor Z". It is generic so that it is written out only when it is used.
op x86.strings_{KIND}_{N}(pattern: T, pattern_length: i32, text: T, text_length: i32, control: i32) -> i176
    where T: int
    for KIND in implicit, explicit for (N, E) in (8, i16), (16, i8)
    requires T.bits == 128
    let (has_pattern, has_text) = ({KIND}_{N}(pattern, pattern_length), {KIND}_{N}(text, text_length))
    let found = compared_{N}(pattern, has_pattern, text, has_text, control)
    let index = if control[6] && found != 0 then N - 1 - leading_zeros(found) else trailing_zeros(found)
    let flags = concat(concat(found == 0 && has_text == -1, found[0]),
                       concat(has_pattern != -1, concat(has_text != -1, found != 0)))
    = concat(concat(each(5, zero_extend(flags[lane], i8)), index[0..8]),
             if control[6] then spread_{N}(found, E) else zero_extend(found, i128))

vector "llvm.x86.sse42.pcmpistr{NAME}128"(pattern: i8[16], text: i8[16], control: i8 if true) -> i32
    for (NAME, LOW) in (i, 128), (ic, 136), (iz, 144), (is, 152), (io, 160), (ia, 168)
    = zext[i32](trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_implicit_8(pattern, 0, text, 0, control)
        else x86.strings_implicit_16(pattern, 0, text, 0, control), (LOW: i176))))

vector "llvm.x86.sse42.pcmpestr{NAME}128"(pattern: i8[16], m: i32, text: i8[16], n: i32, control: i8 if true) -> i32
    for (NAME, LOW) in (i, 128), (ic, 136), (iz, 144), (is, 152), (io, 160), (ia, 168)
    = zext[i32](trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_explicit_8(pattern, m, text, n, control)
        else x86.strings_explicit_16(pattern, m, text, n, control), (LOW: i176))))

vector "llvm.x86.sse42.pcmpistrm128"(pattern: i8[16], text: i8[16], control: i8 if true) -> i8[16]
    = trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_implicit_8(pattern, 0, text, 0, control)
        else x86.strings_implicit_16(pattern, 0, text, 0, control), (8 * lane: i176)))

vector "llvm.x86.sse42.pcmpestrm128"(pattern: i8[16], m: i32, text: i8[16], n: i32, control: i8 if true) -> i8[16]
    = trunc[i8](lshr(
        if control & 1 == 1 then x86.strings_explicit_8(pattern, m, text, n, control)
        else x86.strings_explicit_16(pattern, m, text, n, control), (8 * lane: i176)))
