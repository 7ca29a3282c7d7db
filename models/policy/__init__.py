"""A lender's policy: dated versions, each a model with bands on its risk and rules above it."""
