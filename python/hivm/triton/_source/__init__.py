"""What a kernel asked for, from Triton's own IR and before any pass of the vendor's."""
