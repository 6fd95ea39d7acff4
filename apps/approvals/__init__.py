"""Who must agree to something, and what they decided."""
