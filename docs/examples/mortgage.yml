version: 1
test_cases:
- test_case: a rise in income
  steps:
  - user: why high risk?
    assertions:
    - risk: {value: 0.409, tolerance: 0.001}
    - bot_uttered: {text_contains: What matters most}
  - user: what if her income went up by 50%?
    assertions:
    - intent: what_if
    - decision: low
