"""A small ISO 7816-4 card. As a script, in private namespaces, it starts pcscd and sits in its readers."""

import fcntl
import socket
import struct
import subprocess
import sys
import threading
import time

VPCD_PORT = 35963
AID, PIN = bytes.fromhex("F0504344"), b"2468"
ATR_T0, ATR_T1 = bytes.fromhex("3B00"), bytes.fromhex("3B800181")
DONE = b"\x90\x00"
# ISO 7816-4's expanded format: read, update, write and delete need user authentication with PIN 01.
PIN_RULE = bytes.fromhex("800147 A406 830101 950108")


class VirtualCard:
    """Files in the application `AID` need the PIN, and so do activated files that were created with a rule.

    With `t0`, SELECT's answer waits for GET RESPONSE. The other settings are the habits of real cards:
    the one tag that may give a size, the most data in a command, and bytes of overhead in a stated size.
    """

    def __init__(self, t0=False, memory=8192, obeys_rules=True, size_tag=0x80, most_data=255, overhead=0):
        self.t0, self.memory, self.obeys_rules = t0, memory, obeys_rules
        self.size_tag, self.most_data, self.overhead = size_tag, most_data, overhead
        self.files, self.guarded, self.commands, self.tries = {}, set(), [], 3
        self.reset()

    def reset(self):
        self.folder, self.selected, self.unlocked, self.waiting = b"", None, False, b""

    def __call__(self, apdu):
        self.commands.append(apdu)
        code, offset = apdu[1], int.from_bytes(apdu[2:4], "big")
        data = apdu[5 : 5 + apdu[4]]
        if (self.t0 and len(apdu) > 5 + apdu[4]) or apdu[4] > self.most_data:
            return b"\x67\x00"
        if code == 0xA4:
            return self.select(apdu[2], data)
        if code == 0xC0:
            return self.waiting + DONE
        if code == 0x20:
            self.unlocked = data == PIN
            self.tries = 3 if self.unlocked else self.tries - 1
            return DONE if self.unlocked else bytes([0x63, 0xC0 + self.tries])
        if (self.folder or self.selected in self.guarded) and not self.unlocked:
            return b"\x69\x82"
        if code == 0xE0:
            return self.create(data[2:])
        if code == 0xE4:
            del self.files[self.folder, data]
            self.guarded.discard((self.folder, data))
            return DONE
        file = self.files[self.selected]
        if offset >= len(file):
            return b"\x6b\x00"
        past_the_end = offset + apdu[4] > len(file)
        if code == 0xB0:
            return bytes(file[offset : offset + apdu[4]]) + (b"\x62\x82" if past_the_end else DONE)
        if past_the_end:
            return b"\x67\x00"
        file[offset : offset + len(data)] = data
        return DONE

    def create(self, parameters):
        fields = {}
        while parameters:
            end = 2 + parameters[1]
            fields[parameters[0]], parameters = parameters[2:end], parameters[end:]
        if self.size_tag not in fields:
            return b"\x6a\x80"
        size = int.from_bytes(fields[self.size_tag], "big")
        if size + sum(map(len, self.files.values())) > self.memory:
            return b"\x6a\x84"
        self.files[self.folder, fields[0x83]] = bytearray(b"\xff" * size)
        if self.obeys_rules and fields.get(0xAB) == PIN_RULE and fields.get(0x8A) == b"\x05":
            self.guarded.add((self.folder, fields[0x83]))
        return DONE

    def select(self, kind, name):
        if name == (AID if kind == 4 else b"\x3f\x00"):
            self.folder, self.selected = name if kind == 4 else b"", None
            return DONE
        if (self.folder, name) not in self.files:
            return b"\x6a\x82"
        self.selected = self.folder, name
        size = (len(self.files[self.selected]) + self.overhead).to_bytes(2, "big")
        self.waiting = b"\x62\x0b\x82\x01\x01\x83\x02" + name + bytes([self.size_tag, 2]) + size
        return bytes([0x61, len(self.waiting)]) if self.t0 else self.waiting + DONE


def insert(card, port):
    """Speaks vpcd's protocol: length-prefixed messages, of which the one-byte ones are for the reader."""
    while (link := socket.socket()).connect_ex(("127.0.0.1", port)):
        link.close()
        time.sleep(0.05)
    stream = link.makefile("rb")
    while size := stream.read(2):
        # vpcd writes a length and its message apart, and would wait for a delayed acknowledgement.
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        message = stream.read(int.from_bytes(size, "big"))
        if len(message) == 1 and message != b"\4":
            card.reset()
            continue
        reply = card(message) if len(message) > 1 else ATR_T0 if card.t0 else ATR_T1
        link.sendall(len(reply).to_bytes(2, "big") + reply)


def serve(folder, pcscd, new_card=VirtualCard):
    """Runs until standard input closes. pcscd's socket appears under `folder`."""
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_interface_flags, struct.pack("16sH22x", b"lo", up))
    subprocess.run(["mount", "--bind", folder, "/run"], check=True)
    with subprocess.Popen([pcscd, "--foreground"]) as daemon:
        for slot in range(2):
            threading.Thread(target=insert, args=(new_card(t0=slot), VPCD_PORT + slot), daemon=True).start()
        sys.stdin.read()
        daemon.kill()


if __name__ == "__main__":
    serve(*sys.argv[1:])
