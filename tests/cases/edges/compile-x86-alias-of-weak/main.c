#include <stdint.h>
#include <stdio.h>

int f(int x) { return 7 * x; }
int g(int);

int main(void) { printf("%d %d\n", f(1), g(1)); }
