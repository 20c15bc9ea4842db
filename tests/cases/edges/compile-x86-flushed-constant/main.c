#include <xmmintrin.h>

_Bool f(void);

int main(void) {
    _mm_setcsr(_mm_getcsr() | 0x8040);
    return !f();
}
