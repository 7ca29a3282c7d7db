version: 1
test_cases:
- test_case: from the decision to a value
  steps:
  - user: why high risk?
    assertions:
    - intent: why
    - decision: high
    - reasons: [financial cushion, loan request, personal situation]
  - user: why was that bad?
    assertions:
    - bot_uttered: {text_matches: "checking account was bad"}
  - user: why was that bad?
    assertions:
    - bot_uttered: {text_contains: "the checking account was overdrawn"}
- test_case: a shorter loan passes
  steps:
  - user: what if she repaid it over two years?
    assertions:
    - decision: low
    - risk: {value: 0.48, tolerance: 0.02}
  - user: undo
    assertions:
    - decision: high
    - bot_did_not_utter: {text_contains: Hypothetical}
