"""Every use of river's private names. A test lists them, and says which one has moved."""
