"""Putting the gateway on a MicroPython board."""
