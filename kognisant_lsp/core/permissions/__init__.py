"""What may happen unasked, what is asked about, and what may be sent or stored."""
