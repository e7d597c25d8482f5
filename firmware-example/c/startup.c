/* The least start-up code for QEMU's boards. On real hardware, use your vendor's. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char stack_top[], data_image[], data_start[], data_end[], bss_end[];
extern void initialise_monitor_handles(void);
extern int main(void);

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20; /* Turn the float unit on. */
    __asm__ volatile("dsb; isb");
#endif
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(data_end, 0, (size_t)(bss_end - data_end));
    initialise_monitor_handles();
    exit(main());
}

void _fini(void) {}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void);
} vectors = {stack_top, reset};
