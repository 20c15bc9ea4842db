#include <stdint.h>
#include <stdio.h>

uint64_t f(uint64_t);

int main(void) { printf("%d\n", f(0) == (uint64_t)__builtin_thread_pointer()); }
