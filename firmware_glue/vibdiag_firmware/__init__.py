"""The gateway: one program for a Raspberry Pi and for a MicroPython board."""
