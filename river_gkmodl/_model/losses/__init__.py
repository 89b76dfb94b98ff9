"""What a model knows of its target."""
