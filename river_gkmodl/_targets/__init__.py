"""What is predicted: classes, or a number."""
