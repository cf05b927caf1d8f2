# SPDX-License-Identifier: GPL-2.0
"""Generic netlink by hand, for requests that no client library would send."""

import socket
import struct

(MODULE_GET, MODULE_SET, DEV_GET, DEV_SET, DEV_RESET, OUTLIER_GET, OUTLIER_NTF, STUCK_GET,
 BREAKDOWN_HOLD, BREAKDOWN_GET, FSYNC_HOLD, BLOCKED_GET, STACK_GET) = range(1, 14)
A_MODULE_ENABLED, A_MODULE_UNTRACKED, A_MODULE_PERCPU_BYTES = 3, 4, 5
A_NAME, A_ENABLED, A_STATS, A_MORE, A_OP, A_THRESHOLD = 2, 5, 12, 13, 14, 15
A_INFLIGHT, A_BREAKDOWNS, A_BY, A_ROW = 17, 24, 25, 26
A_BLOCKED_THREADS, A_BLOCKED_TASK, A_TASK_TID = 1, 3, 2
BY_CGROUP, BY_PARTITION, BY_CLASS, BY_OFFSET, BY_PROCESS, BY_USER, BY_WAITER = range(7)

REQUEST, ACK, DUMP = 1, 4, 0x300
ERROR, DONE = 2, 3
CONTROLLER, GET_POLICY, A_PAD = 16, 10, 1
POLICY_TYPES = {1: ("flag", 0), 2: ("u8", 8), 4: ("u32", 32), 5: ("u64", 64), 12: ("string", 0)}
SOL_NETLINK, ADD_MEMBERSHIP, CAP_ACK, EXT_ACK = 270, 1, 10, 11


def attr(kind, payload):
    if isinstance(payload, str):
        payload = payload.encode() + b"\0"
    return struct.pack("HH", 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def u32(value):
    return struct.pack("I", value)


def u64(value):
    return struct.pack("Q", value)


def parse(data):
    """A list of each attribute's payloads."""
    attrs = {}
    while data:
        length, kind = struct.unpack_from("HH", data)
        attrs.setdefault(kind & 0x3fff, []).append(data[4:length])
        data = data[(length + 3) & ~3:]
    return attrs


class Socket:
    def __init__(self, buffer_size=32768):
        self.buffer_size = buffer_size
        self.socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 16)
        self.socket.setsockopt(SOL_NETLINK, CAP_ACK, 1)
        self.socket.setsockopt(SOL_NETLINK, EXT_ACK, 1)
        self.family = CONTROLLER
        reply, = self.call(3, attr(2, "iolat"))
        self.family, = struct.unpack("H", reply[1][0])
        self.group, = struct.unpack("I", parse(parse(reply[7][0])[1][0])[2][0])

    def join_wake_ups(self):
        self.socket.setsockopt(SOL_NETLINK, ADD_MEMBERSHIP, self.group)

    def send(self, command, payload=b"", flags=ACK):
        self.socket.send(struct.pack("IHHIIBBH", 20 + len(payload), self.family, REQUEST | flags,
                                     1, 0, command, 1, 0) + payload)

    def policies(self):
        """For each command, the type and upper limit of each attribute it accepts, but padding."""
        def number(payloads):
            return int.from_bytes(payloads[0], "little")

        family, self.family = self.family, CONTROLLER
        replies = self.call(GET_POLICY, attr(2, "iolat"), DUMP)
        self.family = family

        policies, commands = {}, {}
        for reply in replies:
            for command, (modes,) in parse(reply.get(9, [b""])[0]).items():
                # Ubuntu's 6.8 and RHEL 9.6 give the number 0 to a command that has only a dump.
                commands[command or BREAKDOWN_GET] = number(next(iter(parse(modes).values())))
            for index, (nest,) in parse(reply.get(8, [b""])[0]).items():
                (kind, (rule,)), = parse(nest).items()
                rule = parse(rule)
                name, bits = POLICY_TYPES[number(rule[1])]
                limit = number(rule[5]) if bits and number(rule[5]) != (1 << bits) - 1 else None
                if kind != A_PAD:
                    policies.setdefault(index, {})[kind] = name, limit
        return {command: policies.get(index, {}) for command, index in commands.items()}

    def rows(self, name, by):
        return self.call(BREAKDOWN_GET, attr(A_NAME, name) + attr(A_BY, u32(by)), DUMP)

    def call(self, command, payload=b"", flags=ACK):
        """The replies. A refusal raises OSError, with the kernel's message."""
        self.send(command, payload, flags)
        return self.receive()

    def receive(self):
        replies = []
        while True:
            data, _, truncated, _ = self.socket.recvmsg(self.buffer_size)
            assert not truncated
            while data:
                length, kind = struct.unpack_from("IH", data)
                body, data = data[16:length], data[(length + 3) & ~3:]
                if kind not in (ERROR, DONE):
                    replies.append(parse(body[4:]))
                elif status := struct.unpack_from("i", body)[0]:
                    message = parse(body[20 if kind == ERROR else 4:]).get(1, [b""])[0]
                    raise OSError(-status, message.rstrip(b"\0").decode())
                else:
                    return replies
