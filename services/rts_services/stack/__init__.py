"""What `rts up` is made of: local servers, a supervisor, and the loop that scales and watches them."""
