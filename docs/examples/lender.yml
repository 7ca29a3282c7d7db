version: 1
test_cases:
- test_case: a decision under an earlier version
  steps:
  - user: /open 1002
  - user: /version
    assertions:
    - bot_uttered: {text_contains: "under version “spring”"}
  - user: which rules apply?
    assertions:
    - intent: rules
    - bot_uttered: {text_contains: "Rule “too_young” is passed"}
