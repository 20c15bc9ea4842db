#include <stdint.h>
#include <stdio.h>

const int t[2] = {7, 8};
int f(long);

int main(void) { printf("%d\n", f(1)); }
