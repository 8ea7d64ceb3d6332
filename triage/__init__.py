"""Reserved for sorting items into sell, check and recycle. It holds no code yet."""
