"""The agents, their tools and the kinds of card: thin adapters over the travel services."""
