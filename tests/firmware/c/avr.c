/* Says on the UART how main ended, and stops the simulator. */
#include <avr/interrupt.h>
#include <avr/sleep.h>

void exit(int status) {
    UCSR0B = 1 << TXEN0;
    for (const char *letter = status ? "differs\n" : "matches\n"; *letter; letter++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = (uint8_t)*letter;
    }
    cli();
    for (;;) sleep_mode();
}
