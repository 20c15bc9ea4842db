#include <stdint.h>
#include <stdio.h>

int f(int);

int main(void) { printf("%d\n", ((const int *)(uintptr_t)f)[-1]); }
