"""Model bundles and the engines that run them."""

BACKENDS = ("auto", "onnx", "tflite", "cuda", "tensorrt")
"""`cuda` and `tensorrt` are ONNX Runtime on a Jetson's GPU."""
