"""Find the fields of a protobuf message without decoding them or loading the protobuf runtime."""

_LENGTH_DELIMITED = 2
_WIRE_TYPE_BITS = 0b0000_0111
_NUMBER_SHIFT = 3
# Each byte of a varint holds seven bits of the value, and a flag that another byte follows.
_VALUE_BITS = 0b0111_1111
_CONTINUES = 0b1000_0000
_MAX_VARINT_BYTES = 10


def field_at(data: bytes, start: int) -> tuple[int, int, int] | None:
    """The number of a length-delimited field, and the start and end of its content.

    None if no such field begins at `start`. If it is cut off, its end lies beyond the data.
    """
    if start >= len(data) or data[start] & (_CONTINUES | _WIRE_TYPE_BITS) != _LENGTH_DELIMITED:
        return None
    number = data[start] >> _NUMBER_SHIFT
    position = start + 1
    length = shift = 0
    for byte in data[position : position + _MAX_VARINT_BYTES]:
        position += 1
        length |= (byte & _VALUE_BITS) << shift
        if byte < _CONTINUES:
            return number, position, position + length
        shift += 7
    return number, len(data), len(data) + 1
