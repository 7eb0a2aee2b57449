"""What the stand-in sends and refuses in each format. It shares no code with the formats that it is used to test.

Each module has `check(body)`, `write(body, turn)` and `error(status, message)`, and its `STREAM_TYPE`.
"""
