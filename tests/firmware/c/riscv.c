/* The least that runs main on QEMU's virt board, and ends with its status. */
#include <stddef.h>
#include <stdint.h>

int main(void);

__attribute__((used)) static void start(void) { *(volatile uint32_t *)0x100000 = main() ? 0x13333 : 0x5555; }

__asm__(".section .text.unlikely\n.globl _start\n_start: li sp, 0x81000000\nj start\n.text");

void *memset(void *bytes, int value, size_t count) {
    while (count--) ((volatile char *)bytes)[count] = (char)value;
    return bytes;
}

void *memcpy(void *to, const void *from, size_t count) {
    while (count--) ((volatile char *)to)[count] = ((const char *)from)[count];
    return to;
}
