"""Ask a tracing backend for whole traces, and get them as an export."""
