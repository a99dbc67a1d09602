"""The Raspberry Pi gateway's bundle, installer and emulator."""
