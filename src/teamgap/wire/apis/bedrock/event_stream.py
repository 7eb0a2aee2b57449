"""AWS's binary framing of a stream, to and from server-sent events."""

import struct
from binascii import crc32

from teamgap.wire.apis.bedrock.signing import require_botocore
from teamgap.wire.encoding import encode, event_data, named_events, parse
from teamgap.wire.faults import Fault
from teamgap.wire.fields import without
from teamgap.wire.request import Body

_STRING_HEADER = 7
_BYTES_AROUND_A_FRAME = 16


def as_events(stream: bytes) -> bytes:
    """Return each whole frame as an event, with its kind under `type`."""
    require_botocore()
    from botocore.eventstream import EventStreamBuffer, ParserError

    frames = EventStreamBuffer()
    frames.add_data(stream)
    try:
        return named_events(_event(frame.headers, frame.payload) for frame in frames)
    except (ParserError, ValueError, LookupError, TypeError) as error:
        raise Fault("temporary", f"the stream could not be read: {error}", maybe_billed=True) from None


def _event(headers: Body, payload: bytes) -> Body:
    if headers.get(":message-type") == "error":
        return {"type": "unmodeledException", "message": f"{headers[':error-code']}: {headers[':error-message']}"}
    return {"type": headers.get(":exception-type") or headers[":event-type"], **parse(payload or b"{}")}


def as_frames(events: bytes) -> bytes:
    """Undo `as_events`, for a stream with no exception in it. botocore only reads frames."""
    return b"".join(_frame(parse(data)) for data in event_data(events))


def _frame(event: Body) -> bytes:
    fields = {":event-type": event["type"], ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack("!BH", _STRING_HEADER, len(value)) + value.encode()
        for name, value in fields.items()
    )
    payload = encode(without(event, "type"))
    lengths = struct.pack("!II", _BYTES_AROUND_A_FRAME + len(headers) + len(payload), len(headers))
    return _with_checksum(_with_checksum(lengths) + headers + payload)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack("!I", crc32(data))
