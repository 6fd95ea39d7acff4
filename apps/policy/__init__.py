"""The company's travel standards, and the verdicts that follow from them."""
