"""The gRPC service: it decodes a request, calls the engine and encodes the answer."""
