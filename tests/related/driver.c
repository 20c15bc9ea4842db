// Runs FUNCTION on fixed inputs, and prints a digest of all that it lets others see.
#include "functions.h"
#include <stdio.h>
#include <unistd.h>

long FUNCTION(long *p, int n, int k);

long counter;
static unsigned long digest, state = 1;

static void note(long value) { digest = (digest ^ (unsigned long)value) * 0x9e3779b97f4a7c15 + (digest >> 31); }

static long next(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (long)(state >> 60 < 6 ? state >> 62 : state >> (state >> 58));
}

long observe(long *p, int n) {
    note(n), note(p[0]), note(p[1]), note(counter);
    p[1] = next() >> 8;
    counter = next() >> 8;
    return next() >> 8;
}

int main(void) {
    alarm(5);
    for (int round = 0; round < 2000; round++) {
        long array[48];
        for (int i = 0; i < 48; i++) array[i] = next();
        note(FUNCTION(array + 16, round % 11 - 1, (int)next() >> 2));
        for (int i = 0; i < 48; i++) note(array[i]);
        note(counter);
    }
    printf("%lx\n", digest);
}
