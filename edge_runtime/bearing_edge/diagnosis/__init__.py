"""What is failing: periodic impacts in the envelope, and the part that they point to."""
