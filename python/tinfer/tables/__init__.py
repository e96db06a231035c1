"""Typing tables and the C that is made from them. Only the standard library is used here."""
