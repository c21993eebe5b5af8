"""Cut a byte stream into chunks, and a chunk into records: JSON, CSV, Parquet and protobuf."""
