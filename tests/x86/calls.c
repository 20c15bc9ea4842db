// Runs each function of `callees` on an image from standard input, and writes the image back.
// A call has a process of its own, so that a crash is that of one case: it leaves its status in the first word.
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

extern void (*const callees[])(void);

// Loads the argument registers and the stack from the image, calls, and stores the result registers there.
void call_from_image(int *image, void (*callee)(void));

int main(void) {
    int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    int *image = mmap((void *)IMAGE_ADDRESS, IMAGE_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (image == MAP_FAILED)
        return 1;
    for (int number = 0; fread(image, IMAGE_BYTES, 1, stdin) == 1; number++) {
        pid_t child = fork();
        if (child == 0) {
            call_from_image(image, callees[number]);
            _exit(0);
        }
        if (waitpid(child, image, 0) != child || fwrite(image, IMAGE_BYTES, 1, stdout) != 1)
            return 1;
    }
    return 0;
}
