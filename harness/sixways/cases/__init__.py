"""Small models as plain data, and the strategies that draw them."""
