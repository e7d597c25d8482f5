# Builds the sketch against Debian's arduino-core-avr, with gestures.h from the current folder.
# Run it with: simavr -m atmega328p -f 16000000 gestures.elf
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
ARDUINO := /usr/share/arduino/hardware/arduino/avr
CORE := $(ARDUINO)/cores/arduino
FLAGS := -mmcu=atmega328p -DF_CPU=16000000L -DARDUINO=10819 -Os -ffunction-sections -fdata-sections \
	-I. -I$(CORE) -I$(ARDUINO)/variants/standard
PARTS := main.cpp HardwareSerial.cpp HardwareSerial0.cpp Print.cpp WMath.cpp abi.cpp

gestures.elf: $(HERE)gestures.ino gestures.h
	avr-gcc $(FLAGS) -c $(CORE)/wiring.c $(CORE)/hooks.c
	avr-g++ $(FLAGS) -std=gnu++11 -fno-threadsafe-statics -include Arduino.h -x c++ $< \
		$(addprefix $(CORE)/,$(PARTS)) -x none wiring.o hooks.o -Wl,--gc-sections -o $@
