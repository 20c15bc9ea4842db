// One of each thing that a C program asks of a backend. What it prints must not depend on its compiler.
#include <alloca.h>
#include <complex.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
volatile int seven = 7;
volatile double third = 1.0 / 3;

struct big { long a[9]; char name[13]; };
struct mixed { float x; int n; double y; };
struct bits { unsigned a : 3; int b : 11; uint64_t c : 45; } __attribute__((packed));

APART struct big doubled(struct big b, int by) {
    for (int i = 0; i < 9; i++) b.a[i] *= by;
    b.name[0]++;
    return b;
}
APART struct mixed turned(struct mixed m) { return (struct mixed){m.y, -m.n, m.x}; }

APART double total(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    double sum = 0;
    for (int i = 0; i < count; i++) sum += i % 2 ? va_arg(list, double) : va_arg(list, long);
    sum += va_arg(list, long double) + va_arg(copy, long);
    va_end(copy);
    va_end(list);
    return sum;
}

APART long many(long a, long b, long c, long d, long e, long f, char g, short h, double i, float j) {
    return a - 2 * b + 3 * c - d * e + f / g + h + (long)(i * j);
}

APART long odd(long n, long sum);
APART long even(long n, long sum) {
    if (!n) return sum;
    __attribute__((musttail)) return odd(n - 1, sum + n);
}
APART long odd(long n, long sum) { __attribute__((musttail)) return even(n - 1, sum ^ n); }

APART int interpreted(const unsigned char *code) {
    static const void *const steps[] = {&&stop, &&add, &&twice, &&square};
    int value = 1;
    goto *steps[*code++];
add: value += *code++; goto *steps[*code++];
twice: value *= 2; goto *steps[*code++];
square: value *= value; goto *steps[*code++];
stop: return value;
}

APART int dense(int n, int x) {
    switch (n) {
    case 3: return x + 1;
    case 4: return x * x;
    case 5: x -= 9; // fall through
    case 6: return x << 3;
    case 8: return x / 3;
    case 9: return x % 8;
    case 1000: return -x;
    default: return n;
    }
}

APART long growing(int n) {
    long sum = 0;
    for (int round = 1; round < 4; round++) {
        long cells[n * round];
        _Alignas(64) char *more = alloca(n), aligned[64];
        memset(more, round, n);
        snprintf(aligned, sizeof aligned, "%d%d", round, (int)((uintptr_t)aligned % 64));
        for (int i = 0; i < n * round; i++) cells[i] = i * more[i % n];
        sum += many(1, 2, 3, 4, 5, 6, 7, cells[n * round - 1], 1, 2) + atoi(aligned);
    }
    return sum;
}

static _Thread_local int own = 5;
_Thread_local long shared_name;
static atomic_long counter;
static atomic_uchar marks;
static void *work(void *number) {
    own += (int)(intptr_t)number;
    for (int i = 0; i < 10000; i++) {
        atomic_fetch_add(&counter, own);
        shared_name++;
    }
    atomic_fetch_or(&marks, 1 << (intptr_t)number);
    atomic_thread_fence(memory_order_seq_cst);
    return (void *)shared_name;
}

#ifdef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16
static _Atomic unsigned __int128 pair;
static void *add_to_pair(void *step) {
    for (int i = 0; i < 20000; i++) atomic_fetch_add(&pair, (unsigned __int128)(intptr_t)step << 60 | 1);
    return NULL;
}
static void pairs(void) {
    pthread_t threads[2];
    atomic_store(&pair, (unsigned __int128)5 << 70 | 9);
    for (intptr_t i = 0; i < 2; i++) pthread_create(&threads[i], NULL, add_to_pair, (void *)(i + 3));
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    unsigned __int128 sum = atomic_load(&pair), guess = (unsigned long)sum;
    int first = atomic_compare_exchange_strong(&pair, &guess, 1), second = atomic_compare_exchange_strong(&pair, &guess, ~sum);
    unsigned __int128 old = atomic_exchange(&pair, sum >> 3), last = pair;
    printf("%lx %lx %d %d %lx %lx\n", (long)(sum >> 64), (long)sum, first, second, (long)(old >> 32), (long)(last >> 32));
}
#else
static void pairs(void) {}
#endif

#define QUOTIENTS(T, x) \
    ((T)(x) / 3 + (T)(x) / 7 * 3 + (T)(x) % 10 * 5 + (T)(x) / 64 * 7 + (T)(x) / (T)-5 * 9 + (T)(x) % 1000 + (T)(x) / 30011)
static unsigned long quotients(unsigned long x) {
    unsigned long sum = 0;
    for (int i = 0; i < 1000; i++, x = x * 6364136223846793005 + 1) {
        sum = sum * 31 + QUOTIENTS(short, x) + (unsigned)QUOTIENTS(long, (int)x) + QUOTIENTS(unsigned, x);
        sum += (int)x / 7 + (int)x % 16 + (long)x / 7 + (long)x / -1000 + (long)x / 4096 + QUOTIENTS(unsigned long, x);
#ifdef __BMI2__
        sum += __builtin_ia32_pdep_di(x, sum) + __builtin_ia32_pext_si(x, sum);
#endif
    }
    return sum;
}

static jmp_buf back;
APART static void leap(int depth) {
    if (!depth) longjmp(back, 42);
    leap(depth - 1);
    puts("not reached");
}

static int started;
__attribute__((constructor)) static void start(void) { started = seven * 6; }
__attribute__((destructor)) static void finish(void) { puts("finished"); }
int original(int x) { return x + seven; }
int other_name(int) __attribute__((alias("original")));
extern int absent(void) __attribute__((weak));
static int compared(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
const char *const words[] = {"zero", "one", &"a two"[2]};

APART float dot(const float *a, const int *places, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += places[i] > 3 ? a[places[i]] : 0.5f;
    return sum;
}

int main(void) {
    struct big b = doubled((struct big){{1, 2, 3, 4, 5, 6, 7, 8, seven}, "hello, world"}, seven);
    struct mixed m = turned((struct mixed){1.5f, seven, 2.25});
    struct bits packed = {seven, -seven * 100, (uint64_t)seven << 40};
    printf("%ld %ld %s %g %d %g\n", b.a[0], b.a[8], b.name, m.x, m.n, m.y);
    printf("%u %d %lu\n", packed.a, packed.b, (uint64_t)packed.c);
    printf("%g\n", total(19, 1L, .5, 2L, .5, 3L, .5, 4L, .5, 5L, .5, 6L, .5, 7L, .5, 8L, .5, 9L, .5, 10L, 2.5L));
    printf("%ld %ld\n", many(1, 2, 3, 4, 5, 600, -seven, -300, third, 90), even(seven * 1000000L, 0));
    printf("%d %ld\n", interpreted((const unsigned char[]){1, seven, 2, 3, 1, 1, 0}), growing(seven));
    for (int n = 2; n < 11; n++) printf("%d ", dense(n, -seven * n));

    unsigned __int128 wide = ((unsigned __int128)seven << 100) / (seven + 4) * 3 + 1;
    __int128 negative = -(__int128)wide % 1000000007 << seven;
    _BitInt(200) wider = ((_BitInt(200))wide << 80) / (seven * 3) - seven;
    unsigned _BitInt(37) narrow = (unsigned _BitInt(37))wide * seven >> 3;
    printf("\n%lx %lx %ld %g %lx %lx\n", (long)(wide >> 64), (long)wide, (long)negative, (double)wide,
           (long)(wider >> 130), (long)narrow);
    long product;
    printf("%d %d %d\n", __builtin_mul_overflow((long)wide, (long)seven, &product), __builtin_popcountl(product),
           __builtin_clz(seven));

    long double extended = (long double)seven / 9 - third;
    __float128 quad = (__float128)seven / 9 + extended;
    double complex z = (third + seven * I) * (2 - third * I) / (1 + I * seven);
    printf("%.18Lg %d %ld %.17g %.12g\n", extended, extended < third, (long)(extended * 1e9L), (double)quad, cimag(z));
    printf("%.12g %g %g %g %.12g\n", pow(third, seven), fmod(seven, third), floor(-third), round(seven / 2.0), sin(third));

    pthread_t threads[3];
    void *result;
    for (intptr_t i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], &result);
    long expected = 180000;
    int swapped = atomic_compare_exchange_strong(&counter, &expected, 1);
    printf("%d %ld %ld %d %d %ld\n", swapped, expected, atomic_exchange(&counter, 2), marks, own, (long)result);

    int code = setjmp(back);
    if (!code) leap(seven);
    int places[40];
    float weights[40];
    for (int i = 0; i < 40; i++) weights[i] = places[i] = i * seven % 40;
    printf("%d %d %d %d %s %g\n", code, started, other_name(1), !absent, words[seven % 5], dot(weights, places, 40));
    qsort(places, 40, sizeof *places, compared);
    unsigned long swapped_bytes = places[39];
    __asm__("bswapq %0" : "+r"(swapped_bytes));
    __asm__ volatile("" ::: "memory");
    printf("%lx %lx\n", swapped_bytes, quotients(seven));
    pairs();
    return 0;
}
