"""Answers under a policy. Each sets the outcome and its rules beside what the model alone would say."""
