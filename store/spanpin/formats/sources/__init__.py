"""Where bytes come from: files and folders, growing files, and the OTLP listener."""
