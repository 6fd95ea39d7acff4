"""People, their place in the company, their roles and how they sign in."""
