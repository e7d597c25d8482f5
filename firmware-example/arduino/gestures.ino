// Gestures on an Arduino Uno. Put the exported gestures.h beside this sketch.
#include <avr/sleep.h>

#include "gestures.h"

const unsigned long PERIOD_MS = 20;  // the model's rate, 50 samples a second
gestures_stream stream;

// Replace this with your accelerometer. It lies still for four seconds, and is then shaken.
void read_sensor(int16_t *sample, int count) {
  float swing = count < 200 ? 0 : sin(2 * PI * 5 * count / 50);
  sample[GESTURES_AX] = 900 * swing + random(-60, 60);
  sample[GESTURES_AY] = 250 * swing + random(-60, 60);
  sample[GESTURES_AZ] = 1000 + random(-60, 60);
}

void setup() {
  Serial.begin(115200);
  gestures_reset(&stream);
}

void loop() {
  static int count = 0;
  if (millis() < count * PERIOD_MS) return;

  int16_t sample[GESTURES_INPUTS];
  gestures_verdict verdict;
  read_sensor(sample, count++);
  if (gestures_push_i16(&stream, sample, &verdict) == GESTURES_OK) {
    switch (verdict.index) {
      case GESTURES_CLASS_CIRCLE: Serial.println(F("circle")); break;
      case GESTURES_CLASS_IDLE: Serial.println(F("idle")); break;
      case GESTURES_CLASS_SHAKE: Serial.println(F("shake")); break;
      case GESTURES_CLASS_WAVE: Serial.println(F("wave")); break;
    }
  }
  if (count == 400) {  // this stops the simulator; leave it out on a board
    Serial.flush();
    cli();
    sleep_mode();
  }
}
