"""Cut a byte stream into records: decompression, JSON, CSV, Parquet and protobuf."""
