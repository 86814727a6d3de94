"""Just enough of each port's protocol to send what no client library would."""

import contextlib
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass

PREAMBLE = b"HBas\0\x50"
FILTERS = b"org.apache.hadoop.hbase.filter."
CODEC = b"org.apache.hadoop.hbase.codec.KeyValueCodec"


def sized(content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + content


def receive(peer: socket.socket, count: int) -> bytes:
    received = bytearray()
    while len(received) < count:
        if not (more := peer.recv(min(count - len(received), 1 << 20))):
            raise ConnectionError("the server closed the connection")
        received += more
    return bytes(received)


def read_to_end(peer: socket.socket) -> bytes:
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while more := peer.recv(1 << 16):
            received += more
    return received


# Protobuf


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def delimited(content: bytes) -> bytes:
    return varint(len(content)) + content


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + delimited(value)


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(message: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The number of each field, its value if it is a number, and its bytes otherwise."""
    at = 0
    while at < len(message):
        tag, at = read_varint(message, at)
        value, at = read_varint(message, at)
        length = value if tag & 7 else 0
        yield tag >> 3, value, message[at : at + length]
        at += length


def number_in(message: bytes, wanted: int) -> int:
    return next((value for number, value, _ in fields(message) if number == wanted), 0)


def bytes_in(message: bytes, wanted: int) -> bytes:
    return next((content for number, _, content in fields(message) if number == wanted), b"")


# HBase's RPC


def greeting(service: bytes = b"ClientService", *, modern: bool = True) -> bytes:
    """A client that is not modern names no version and takes no cell blocks."""
    version = b"".join(field(number, b"2.6.4") for number in range(1, 7))
    return PREAMBLE + sized(field(2, service) + (field(3, CODEC) + field(5, version)) * modern)


def request(method: bytes, message: bytes, cells: bytes = b"", timeout_ms: int = 0) -> bytes:
    header = field(1, 1) + field(3, method) + field(4, 1) + field(5, field(1, len(cells)))
    return sized(delimited(header + field(7, timeout_ms)) + delimited(message) + cells)


@dataclass
class Reply:
    error: str
    message: bytes
    cells: bytes


def read_reply(peer: socket.socket) -> Reply:
    frame = receive(peer, struct.unpack(">I", receive(peer, 4))[0])
    length, at = read_varint(frame, 0)
    if exception := bytes_in(frame[at : at + length], 2):
        return Reply(bytes_in(exception, 2).decode(), b"", b"")
    length, at = read_varint(frame, at + length)
    return Reply("", frame[at : at + length], frame[at + length :])


def named(name: bytes, message: bytes) -> bytes:
    """A filter or a comparator."""
    return field(1, FILTERS + name) + field(2, message)


def value_filter(comparator: bytes) -> bytes:
    return named(b"ValueFilter", field(1, field(1, 2) + field(2, comparator)))


def regex_filter(pattern: bytes) -> bytes:
    return value_filter(
        named(b"RegexStringComparator", field(1, pattern) + field(2, 32) + field(3, b"UTF-8"))
    )


def any_of(*filters: bytes) -> bytes:
    return named(b"FilterList", field(1, 2) + b"".join(field(2, member) for member in filters))


@dataclass
class Region:
    """Makes the requests for one region, whose family is `f`."""

    name: bytes

    def specifier(self) -> bytes:
        return field(1, field(1, 2) + field(2, self.name))

    def get(self, row: bytes, where: bytes = b"", timeout_ms: int = 0, cache: bool = True) -> bytes:
        get = field(1, row) + (field(4, where) if where else b"") + (b"" if cache else field(7, 0))
        return request(b"Get", self.specifier() + field(2, get), timeout_ms=timeout_ms)

    def put(self, row: bytes, value: bytes, qualifier: bytes = b"q", condition: bytes = b"") -> bytes:
        key = struct.pack(">H", len(row)) + row + b"\x01f" + qualifier + struct.pack(">qB", 2**63 - 1, 4)
        cell = sized(struct.pack(">II", len(key), len(value)) + key + value)
        message = self.specifier() + field(2, field(1, row) + field(2, 2) + field(8, 1))
        if condition:
            message += field(3, field(1, row) + field(7, condition))
        return request(b"Mutate", message, cell)

    def put_in_message(self, row: bytes, value: bytes) -> bytes:
        column = field(1, b"f") + field(2, field(1, b"q") + field(2, value))
        return request(b"Mutate", self.specifier() + field(2, field(1, row) + field(2, 2) + field(3, column)))

    def scan(self, start: bytes, rows: int, where: bytes = b"", cache: bool = True) -> bytes:
        scan = field(3, start) + field(8, cache) + (field(5, where) if where else b"")
        return request(b"Scan", self.specifier() + field(2, scan) + field(4, rows))

    def batch(self, actions: bytes) -> bytes:
        return request(b"Multi", field(1, self.specifier() + actions))


def get_action(row: bytes, where: bytes = b"") -> bytes:
    return field(3, field(3, field(1, row) + (field(4, where) if where else b"")))


def next_rows(scanner: int, rows: int) -> bytes:
    return request(b"Scan", field(3, scanner) + field(4, rows))


# ZooKeeper

HANDSHAKE = sized(struct.pack(">iqiq", 0, 0, 30_000, 0) + sized(bytes(16)))
READ_ZNODE = sized(struct.pack(">ii", 1, 4) + sized(b"/hbase/hbaseid") + b"\0")


# Thrift's binary protocol

I32, STRING, STRUCT, LIST = 8, 11, 12, 15


def argument(number: int, value: int | bytes | list[bytes]) -> bytes:
    if isinstance(value, int):
        return struct.pack(">bhi", I32, number, value)
    if isinstance(value, bytes):
        return struct.pack(">bh", STRING, number) + sized(value)
    return struct.pack(">bhbi", LIST, number, STRING, len(value)) + b"".join(map(sized, value))


def call_start(method: bytes) -> bytes:
    return b"\x80\x01\x00\x01" + sized(method) + struct.pack(">i", 1)


def call(method: bytes, *arguments: int | bytes | list[bytes]) -> bytes:
    return call_start(method) + b"".join(argument(*pair) for pair in enumerate(arguments, 1)) + b"\0"


def thrift_put(row: bytes, value: bytes) -> bytes:
    mutations = struct.pack(">bhbi", LIST, 3, STRUCT, 1) + argument(2, b"f:q") + argument(3, value) + b"\0"
    return call_start(b"mutateRow") + argument(1, b"t") + argument(2, row) + mutations + b"\0"


def thrift_scan(start: bytes, where: bytes = b"") -> bytes:
    scan = struct.pack(">bh", STRUCT, 2) + argument(1, start) + (argument(6, where) if where else b"") + b"\0"
    return call_start(b"scannerOpenWithScan") + argument(1, b"t") + scan + b"\0"


def read_thrift(peer: socket.socket) -> bytes:
    """One reply, from its first field on."""
    kept = bytearray()

    def take(count: int) -> bytes:
        kept.extend(taken := receive(peer, count))
        return taken

    def skip(kind: int) -> None:
        if kind == STRING:
            take(int.from_bytes(take(4)))
        elif kind == STRUCT:
            while member := take(1)[0]:
                take(2)
                skip(member)
        elif kind in (13, LIST):
            kinds = take(2 if kind == 13 else 1)
            for member in kinds * int.from_bytes(take(4)):
                skip(member)
        else:
            take({2: 1, 3: 1, 6: 2, I32: 4, 10: 8}[kind])

    receive(peer, int.from_bytes(receive(peer, 8)[4:]) + 4)
    skip(STRUCT)
    return bytes(kept)
