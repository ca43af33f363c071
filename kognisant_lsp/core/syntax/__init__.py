"""What a parser can tell about code: its outline, its errors, and where a model's reply belongs. No I/O."""
