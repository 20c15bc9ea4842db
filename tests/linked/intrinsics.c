// The intrinsics that no definition gives, wide floats, and what needs more of the stack than 16 bytes of alignment.
#include <cpuid.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <x86intrin.h>

#define APART __attribute__((noinline))
static union { unsigned char bytes[512]; int words[128]; long long longs[64]; double doubles[64]; __m128i x[32]; __m256i y[16]; } m;

static void show(const char *name) {
    unsigned long hash = 0;
    for (int i = 0; i < 512; i++) hash = hash * 1099511628211 + m.bytes[i];
    printf("%s %lx\n", name, hash);
}

APART __attribute__((target("aes,pclmul"))) static void ciphers(void) {
    m.x[0] = _mm_aesenclast_si128(_mm_aesenc_si128(m.x[1], m.x[2]), m.x[1]);
    m.x[3] = _mm_aesdeclast_si128(_mm_aesdec_si128(m.x[4], m.x[5]), _mm_aesimc_si128(m.x[4]));
    m.x[6] = _mm_clmulepi64_si128(_mm_aeskeygenassist_si128(m.x[7], 0x81), m.x[8], 0x10);
}

APART __attribute__((target("sha"))) static void digests(void) {
    m.x[0] = _mm_sha1rnds4_epu32(_mm_sha1nexte_epu32(m.x[1], m.x[2]), _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(m.x[3], m.x[4]), m.x[5]), 2);
    m.x[6] = _mm_sha256rnds2_epu32(m.x[7], _mm_sha256msg1_epu32(m.x[8], m.x[9]), _mm_sha256msg2_epu32(m.x[10], m.x[11]));
}

APART __attribute__((target("avx2"))) static void masked(void) {
    __m256i index = _mm256_sub_epi32(_mm256_and_si256(m.y[1], _mm256_set1_epi32(31)), _mm256_set1_epi32(16));
    m.y[0] = _mm256_mask_i32gather_epi32(m.y[2], m.words + 64, index, m.y[3], 4);
    m.x[8] = _mm_i64gather_epi32(m.words, _mm_and_si128(m.x[9], _mm_set1_epi64x(63)), 2);
    m.x[10] = (__m128i)_mm_mask_i32gather_pd((__m128d)m.x[11], m.doubles + 32, _mm256_castsi256_si128(index), (__m128d)m.x[12], 8);
    m.y[7] = (__m256i)_mm256_maskload_ps((float *)m.words + 3, m.y[8]);
    _mm_maskstore_epi64(m.longs + 41, m.x[22], _mm_lddqu_si128((void *)(m.bytes + 7)));
    _mm_maskmoveu_si128(m.x[23], m.x[24], (char *)m.bytes + 403);
}

APART __attribute__((target("avx512vl"))) static void scattered(void) {
    __m128i index = _mm_and_si128(m.x[1], _mm_set1_epi64x(15));
    m.x[0] = _mm_mmask_i64gather_epi32(m.x[2], m.bytes[90] | 1, index, m.words, 4);
    _mm256_mask_i32scatter_epi64(m.longs + 32, m.bytes[91] | 5, _mm_and_si128(m.x[3], _mm_set1_epi32(3)), m.y[2], 8);
}

struct __attribute__((aligned(64))) wide { int words[20]; };
APART static long taken(int first, struct wide value) {
    void *volatile address = &value;
    return first + value.words[19] + (uintptr_t)address % 64;
}
long (*volatile taker)(int, struct wide) = taken;

APART static long given(int count) {
    struct wide value = {.words[19] = count};
    return taker(3, value) + ((long)&m ^ 5) % 8;
}

APART static long double extended(long double x, __float128 q) {
    return __builtin_fabsl(x) * x + __builtin_floorl(x) + __builtin_copysignl(__builtin_sqrtl(-x), x) + __builtin_isnormal(x) +
           __builtin_fmaxl(x, -3) + (long double)(__builtin_fabsf128(q) * q + 1);
}

int main(void) {
    for (unsigned i = 0, state = 1; i < 512; i++) m.bytes[i] = (state = state * 1103515245 + 12345) >> 16;
    unsigned a, b, c, d;
    if (__get_cpuid(1, &a, &b, &c, &d) && c & bit_AES && c & bit_PCLMUL) ciphers();
    show("ciphers");
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_SHA) digests();
    show("digests");
    if (__builtin_cpu_supports("avx2")) masked();
    show("masked");
    if (__builtin_cpu_supports("avx512vl")) scattered();
    show("scattered");

    unsigned char carry = 1;
    for (int i = 0; i < 16; i++) {
        carry = _addcarry_u64(carry, m.longs[i], i % 3 ? ~m.longs[i] : m.longs[i + 16], (void *)&m.longs[i]);
        carry = _subborrow_u32(carry, m.words[i + 64], m.words[i + 64 + i % 2], (void *)&m.words[i + 64]);
    }
    __atomic_fetch_nand(m.bytes, carry + 0x55, __ATOMIC_SEQ_CST);
    long first = m.longs[1], second = m.longs[2];
    __asm__("xchg %0, %1; rep; nop; xchg %2, %1; addq %3, %0" : "+r"(first), "+r"(second), "+m"(m.longs[3]) : "i"((_Bool)1));
    show("carries");
    printf("%lx %lx %x %d %ld %ld\n", first, second, _mm_getcsr() & ~63, __rdtsc() > 0, given(m.bytes[5] + 1), given(17));
    printf("%.18Lg %g\n", extended((-1 - m.bytes[9]) / 7.0L, -m.bytes[10] / 3.0), (double)*(__bf16 *)(m.bytes + 500));
    return 0;
}
