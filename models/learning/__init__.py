"""What fitting and wrapping both work out from a table: column kinds, formulas, concepts and AUC."""
