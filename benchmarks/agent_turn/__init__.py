"""CPU per agent turn, beside four frameworks. docs/benchmarks.md gives the method."""
