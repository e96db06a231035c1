"""Learns the dtype facts of a row from what the real kernel does. See docs/rules.md."""
