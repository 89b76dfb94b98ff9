"""The naive Bayes and the PET classifier, which are one additive model each."""
