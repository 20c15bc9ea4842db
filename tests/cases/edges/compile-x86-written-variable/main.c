#include <stdint.h>
#include <stdio.h>

extern int t[2];
int f(long);

int main(void) {
    t[1] = 8;
    printf("%d\n", f(1));
}
