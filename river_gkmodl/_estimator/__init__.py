"""What all public estimators share: the base of their cores, reasons, tables, predictors."""
