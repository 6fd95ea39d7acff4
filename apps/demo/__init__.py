"""A made-up company for trying GoGo."""
