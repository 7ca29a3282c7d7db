"""What is known of a column: its dictionary entry, its units and formulas, and how its cells are typed."""
