"""Growing boosted trees on coded rows, and scoring with them."""
