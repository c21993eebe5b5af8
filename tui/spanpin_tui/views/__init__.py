"""What things look like, as lines of styled text. Commands print them and screens draw them."""
