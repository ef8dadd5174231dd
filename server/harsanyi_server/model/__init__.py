"""Reading, rewriting and running ONNX models. Nothing here knows of players' names or requests."""
