"""Features from the past of each customer, card or shop, around any model."""
