version: 1
test_cases:
- test_case: walking the edges
  steps:
  - user: why does the group go in?
    assertions:
    - bot_uttered: {text_contains: Margherita is spelt correctly}
  - user: /edges italian
    assertions:
    - bot_uttered: {text_contains: pineapple attacks italian}
  - user: /what_if pineapple=1 spelling=0
  - user: what would change the outcome?
    assertions:
    - bot_uttered: {text_contains: it takes 2 changes}
