version: 1
test_cases:
- test_case: a mined concept
  steps:
  - user: why high risk?
    assertions:
    - bot_uttered: {text_contains: "the repayment delay was bad"}
  - user: why was the repayment delay group formed?
    assertions:
    - intent: define
    - bot_uttered: {text_matches: "similarity of 0\\.\\d+"}
- test_case: a protected column
  steps:
  - user: does gender matter?
    assertions:
    - bot_uttered: {text_contains: "does not score the sex"}
