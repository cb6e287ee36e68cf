"""Writing files safely and reporting progress."""
