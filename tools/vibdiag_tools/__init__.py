"""The command line, bundling, flashing, emulators and replay."""
