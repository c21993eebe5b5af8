"""Turn a decoded record into spans: one module per shape of export, and the helpers they share."""
