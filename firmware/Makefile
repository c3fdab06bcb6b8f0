# Debian: apt install gcc-avr avr-libc; for `make sim` also libsimavr-dev libelf-dev arduino-core-avr
BUILD ?= build
SHIPPED = ../export/bearing_export/flash/atmega328p.bin
BOOTLOADERS = /usr/share/arduino/hardware/arduino/avr/bootloaders
AVR_CC = avr-gcc -mmcu=atmega328p -DF_CPU=16000000UL

.PHONY: all sim clean

# The package carries the image, so that `bearing-edge flash` needs no compiler.
all: $(BUILD)/atmega328p.bin
	cmp -s $< $(SHIPPED) || install -m 644 $< $(SHIPPED)

sim: $(BUILD)/board $(BUILD)/optiboot.bin $(BUILD)/atmegaboot.bin

# Link-time optimization inlines the sampler into the board's interrupt.
$(BUILD)/atmega328p.elf: sampler.c boards/atmega328p.c sampler.h | $(BUILD)
	$(AVR_CC) -std=c11 -O2 -flto -Wall -Wextra -Werror -I. $(filter %.c,$^) -o $@
	avr-size $@

$(BUILD)/%.bin: $(BUILD)/%.elf
	avr-objcopy -O binary -j .text -j .data $< $@

$(BUILD)/board: sim/board.c | $(BUILD)
	$(CC) -O2 -Wall -Werror -I/usr/include/simavr $< -lsimavr -o $@

# Debian's own Optiboot image runs past the end of the flash. Without the greeting blink it fits.
$(BUILD)/optiboot.elf: | $(BUILD)
	$(AVR_CC) -Os -w -fno-inline-small-functions -fno-split-wide-types -DLED_START_FLASHES=0 -DBAUD_RATE=115200 \
		-Wl,--section-start=.text=0x7e00,--section-start=.version=0x7ffe,--relax,--gc-sections -nostartfiles -nostdlib \
		$(BOOTLOADERS)/optiboot/optiboot.c -o $@

$(BUILD)/atmegaboot.bin: | $(BUILD)
	avr-objcopy -I ihex -O binary $(BOOTLOADERS)/atmega/ATmegaBOOT_168_atmega328.hex $@

$(BUILD):
	mkdir -p $@

clean:
	rm -rf $(BUILD)
