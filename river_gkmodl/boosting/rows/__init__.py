"""What the booster keeps of its rows: their codes, and the bins and means behind those."""
