"""Reading specs, and running their code on the trusted side."""
