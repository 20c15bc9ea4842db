// Counting and reversing the bits of several lanes. `pshufb` looks up each half of a byte in a table.
truelow 1

fn ones_in_nibble() = (0x04030302_03020201_03020201_02010100: i128)
fn zeros_above_upper_nibble() = (0x00000000_00000000_01010101_02020308: i128)
fn zeros_above_lower_nibble() = (0x04040404_04040404_05050505_06060708: i128)
fn nibble_reversed() = (0x0f070b03_0d050901_0e060a02_0c040800: i128)
fn nibbles(T) = each(T.bits /u 8, (15: i8))

/// How many bits are set in each byte, and how many zeros lead it.
op x86.byte_{NAME}(a: T) -> T where T: int for (NAME, COUNT) in (ones, popcount), (zeros, leading_zeros)
    requires T.bits %u 8 == 0
    = each(T.bits /u 8, COUNT(element(a, i8, lane)))

op x86.byte_reversed(a: T) -> T where T: int
    requires T.bits %u 8 == 0
    = each(T.bits /u 8, reverse(element(a, i8, lane), 1))

select x86_ones_of_bytes on x86 for T in lanes
    x86.byte_ones(a: T)
 => vpaddb[T](vpshufb[T]({ones_in_nibble()}, vpand[T](a, {nibbles(T)})),
              vpshufb[T]({ones_in_nibble()}, vpand[T](vpsrlw_bytes[T](a, 4), {nibbles(T)})))

/// A byte with its top bit set looks up zero, which is its count.
select x86_zeros_of_bytes on x86 for T in i8, i16
    x86.byte_zeros(a: T)
 => vpminub[T](vpshufb[T]({zeros_above_lower_nibble()}, a),
               vpshufb[T]({zeros_above_upper_nibble()}, vpand[T](vpsrlw_bytes[T](a, 4), {nibbles(T)})))

select x86_reversal_of_bytes on x86 for T in lanes
    x86.byte_reversed(a: T)
 => vpor[T](vpshufb[T]({nibble_reversed() << 4}, vpand[T](a, {nibbles(T)})),
            vpshufb[T]({nibble_reversed()}, vpand[T](vpsrlw_bytes[T](a, 4), {nibbles(T)})))

/// The sum of a lane's bytes.
op x86.byte_sum(a: T) -> T where T: int
    requires T.bits == 16 || T.bits == 32 || T.bits == 64
    = zero_extend("llvm.x86.sse2.psad.bw"(zero_extend(a, i128), (0: i128))[0..16], T)

select x86_byte_sum_16 on x86
    x86.byte_sum(a: i16) => vpmaddubsw(a, 0x0101)

select x86_byte_sum_32 on x86
    x86.byte_sum(a: i32) => vpmaddwd(vpmaddubsw[i32](a, 0x0101_0101), 0x0001_0001)

select x86_byte_sum_64 on x86
    x86.byte_sum(a: i64) => vpsadbw(a, 0)

expand x86_byte_popcount on x86, packed
    ctpop(a: i8) => x86.byte_ones(a)

expand x86_popcount on x86, packed for T in i16, i32, i64
    ctpop(a: T) => x86.byte_sum(x86.byte_ones(a))

expand x86_trailing_zeros on x86, packed for T in lanes
    cttz(a: T, zero_is_poison) => ctpop(and(xor(a, -1), add(a, -1)))

expand x86_byte_leading_zeros on x86, packed
    ctlz(a: i8, zero_is_poison) => x86.byte_zeros(a)

expand x86_short_leading_zeros on x86, packed
    ctlz(a: i16, zero_is_poison)
 => let both = x86.byte_zeros(a)
    let upper = lshr(both, 8)
    add(upper, and(and(both, 255), x86.cmpeq(upper, 8)))

select x86_leading_zeros on x86, packed for (S, T) in (d, i32), (q, i64)
    ctlz(a: T, zero_is_poison) => vplzcnt{S}(a)

/// The exponent of the lane as a float. Clearing the bit 8 below the leading one keeps rounding from carrying into it.
select x86_leading_zeros_by_exponent on x86, packed
    ctlz(a: i32, zero_is_poison)
 => vpminud(vpsubusw[i32](158, vpsrld(vcvtdq2ps(vpandn[i32](vpsrld(a, 8), a)), 23)), 32)

select x86_long_leading_zeros_by_exponent on x86, packed
    ctlz(a: i64, zero_is_poison)
 => let exponents = vpsrld[i64](vcvtdq2ps[i64](vpandn[i64](vpsrld[i64](a, 8), a)), 23)
    let both = vpminud[i64](vpsubusw[i64](0x9e_0000_009e, exponents), 0x20_0000_0020)
    let upper = vpsrlq(both, 32)
    vpaddq(upper, vpand[i64](both, vpcmpeqd[i64](upper, 0x1_0000_0020)))

expand x86_byte_bit_reversal on x86
    bitreverse(a: i8) => x86.byte_reversed(a)

expand x86_bit_reversal on x86 for T in i16, i32, i64
    bitreverse(a: T) => x86.byte_reversed(bswap(a))

select x86_short_byte_swap on x86, packed, ssse3
    bswap(a: i16) => pair(part[i8](a, 1), part[i8](a, 0))

select x86_byte_swap on x86, packed, ssse3
    bswap(a: i32) => pair(pair(part[i8](a, 3), part[i8](a, 2)), pair(part[i8](a, 1), part[i8](a, 0)))

select x86_long_byte_swap on x86, packed, ssse3
    bswap(a: i64)
 => pair(pair(pair(part[i8](a, 7), part[i8](a, 6)), pair(part[i8](a, 5), part[i8](a, 4))),
         pair(pair(part[i8](a, 3), part[i8](a, 2)), pair(part[i8](a, 1), part[i8](a, 0))))
