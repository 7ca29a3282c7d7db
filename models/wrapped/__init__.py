"""Models that were made elsewhere: boosters, ONNX graphs, scorecards and anything in Python."""
