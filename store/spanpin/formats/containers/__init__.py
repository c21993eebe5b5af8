"""One module per shape of export: a decoded record in, its spans out."""
