// Functions with loops, calls and objects, whose mutants `validate` must not prove. `driver.c` runs them.
#include "functions.h"

long total(long *p, int n, int k) {
    long sum = 0;
    for (int i = 0; i < n; i++) sum += p[i] ^ k;
    return sum;
}

long reverse(long *p, int n, int k) {
    for (int i = 0, j = n - 1; i < j; i++, j--) {
        long first = p[i];
        p[i] = p[j] + k;
        p[j] = first;
    }
    return p[0];
}

long search(long *p, int n, int k) {
    for (int i = 0; i < n; i++)
        if ((p[i] & 7) == (k & 7)) return observe(p + i, i) + 1;
    return -1;
}

long each(long *p, int n, int k) {
    for (int i = 0; i < n; i++) p[i] = observe(p, i + k) - counter;
    return k;
}

long escapes(long *p, int n, int k) {
    long own[2] = {p[1], k};
    long seen = observe(own, n);
    counter += seen;
    return own[0] - own[1];
}

long chooses(long *p, int n, int k) {
    switch (n) {
    case 0: return observe(p, k) + 3;
    case 1: counter = k; return 2;
    case 2: return p[2];
    case 3: p[3] = counter; return observe(p, 4);
    case 5: return k * 5;
    }
    return 0;
}

long nested(long *p, int n, int k) {
    long sum = k;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) sum = sum * 2 + p[j];
    return sum;
}

long atomics(long *p, int n, int k) {
    long old = __atomic_fetch_add(p, k, __ATOMIC_SEQ_CST);
    *(volatile int *)(p + 1) = n;
    return old + __sync_val_compare_and_swap(p + 2, 1, old);
}
