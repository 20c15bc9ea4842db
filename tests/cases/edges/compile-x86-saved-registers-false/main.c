#include <stdint.h>
#include <stdio.h>

int main(void) {
    long a, c = 2, d = 3, x = 7, y = 5;
    __asm__ volatile("call f" : "=a"(a), "+c"(c), "+d"(d), "+D"(x), "+S"(y) : : "memory");
    printf("%d %ld %ld\n", (int)a, c, d);
}
