"""Read trace exports: bytes in, raw spans out."""
