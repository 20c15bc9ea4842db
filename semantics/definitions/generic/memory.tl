// Loads, stores and pointers. A pointer is its address, and the number of the object that it points into.
truelow 1

fn is_misaligned(address: P, align: i32) = address & zero_extend(align - 1, P) != 0

op load(memory: M, address: P, align: i32) -> T where M: memory, P: int, T: value
    requires P.bits == M.address_bits && T.bits %u 8 == 0
    undefined if is_poison(address) || is_poison(align) || is_misaligned(address, align)
    = read(memory, address, T)

/// Several lanes of a vector at once. Poison in one does not reach the others: its bits are then any.
op load_lanes(memory: M, address: P, align: i32) -> T where M: memory, P: int, T: int
    requires P.bits == M.address_bits && T.bits %u 16 == 0
    undefined if is_poison(address) || is_poison(align) || is_misaligned(address, align)
    = read_frozen(memory, address, T)

op store(memory: M, address: P, value: T, align: i32) -> M where M: memory, P: int, T: value
    requires P.bits == M.address_bits && T.bits %u 8 == 0
    undefined if is_poison(address) || is_poison(align) || is_misaligned(address, align)
    = write(memory, address, value)

/// Where each object starts, and the address just past it. The interpreter takes an object to be all of memory.
opaque object_{EDGE}(object: i32) -> address: i64
    for (EDGE, WIDEST) in (start, 0), (end, 0xffff_ffff_ffff_ffff)
    witness widest = WIDEST
    ensures true

/// No object has an address below `first`.
fn is_in_object(address: P, object, first) =
    first <=u address && object_start(object)[0..P.bits] <=u address && address <=u object_end(object)[0..P.bits]

/// The demand that an access lies in its object, widened to the multiples of `padding` + 1, and not below `first`.
op dereference(address: P, bytes: P, object: i32, padding: P, first: P) -> P where P: int
    requires P.bits <= 64
    let last = address + (bytes - 1)
    let end = object_end(object)[0..P.bits]
    undefined if address <u first || last <u address
        || address | padding <u object_start(object)[0..P.bits] || last & ~padding >=u end
    = address

/// One index of `getelementptr`. `total` is the sum of the offsets so far, and is here for its poison.
op advance(address: P, offset: P, total: P, object: i32, first: P) -> P where P: int
    requires P.bits <= 64
    let moved = address + offset
    poison nuw if moved <u address
    poison nsw if (moved <u address) != (offset <s 0)
    poison inbounds if offset != 0 && !(is_in_object(address, object, first) && is_in_object(moved, object, first))
    = moved

/// The `align` attribute.
op aligned(address: P, align: P) -> P where P: int
    poison if address & (align - 1) != 0
    = address

op ptrmask(address: P, mask: P) -> P where P: int intrinsic "llvm.ptrmask" = address & mask

/// All work-items of the group meet here, and may see and change each other's memory.
op barrier(memory: M) -> M where M: memory = exchange(memory)
