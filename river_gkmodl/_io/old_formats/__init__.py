"""Migrations from the saved formats of earlier releases. No other code knows of them."""
