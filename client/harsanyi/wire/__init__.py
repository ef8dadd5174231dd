"""Conversions between Python values and the protobuf messages, shared by the client and the server."""
