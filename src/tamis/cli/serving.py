"""The commands that show Tamis off: the web interface and the demo."""
