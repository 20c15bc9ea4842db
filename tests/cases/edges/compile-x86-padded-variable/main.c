#include <stdint.h>
#include <stdio.h>

extern unsigned char a[];
extern unsigned char b[];
extern unsigned char c[];

static void dump(const unsigned char *bytes, int count) {
    for (int at = 0; at < count; at++) printf("%02x", bytes[at]);
    puts("");
}

int main(void) {
    dump(a, 7);
    dump(b, 16);
    dump(c, 32);
}
