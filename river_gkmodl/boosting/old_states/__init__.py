"""What only boosting models that were saved in format 4 need."""
