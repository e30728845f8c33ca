"""Asks for a PIN or a passphrase, which an argument would show to every user of the computer."""

import getpass
import sys


def ask_secret(what: str) -> str:
    """Without a terminal, it is a line of standard input."""
    if sys.stdin.isatty():
        return getpass.getpass(f"{what}: ")
    return sys.stdin.readline().rstrip("\r\n")
