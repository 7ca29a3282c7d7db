version: 1
test_cases:
- test_case: recorded
  steps:
  - user: /open A0003
    assertions:
    - intent:
      - open
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: 'Opened case A0003, Ann Lee. It is low risk: 39.8%, below the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - reasons:
      - home
      - number of credit inquiries in the last months
      - LoanAmount
      - grade
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: This case was assessed as low risk because the housing was good (owned), the information on number
          of credit inquiries in the last months was good and the loan amount was good ($23,000), although the bureau
          grade was bad (poor). The risk is 39.8%, below the cut-off of 50%.
  - user: /why 1
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: Because in this case, the housing was owned. That lowered the risk, compared with the average case.
          With the most common, “with family”, the risk would be 53.9% rather than 39.8%.
  - user: /what_if income+=20000
    assertions:
    - intent:
      - what_if
    - decision: low
    - risk:
        value: 0.330335
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: true
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          The risk would fall from 39.8% to 33%, below the cut-off of 50%: still low risk. The yearly income goes from $50,900 to $70,900.
  - user: /why top 3
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.330335
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: true
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          The main reasons that this case was assessed as low risk (33%, below the cut-off of 50%), compared with the average case:
          1. Housing: owned (with the most common, “with family”, the risk would be 46.6%)
          2. Number of credit inquiries in the last 6 months: 0 (at the usual 1, the risk would be 40.8%)
          3. Loan amount: $23,000 (at the usual $31,000, the risk would be 38.8%)
  - user: /undo
    assertions:
    - intent:
      - undo
    - decision: low
    - risk:
        value: 0.3983
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: Took back the yearly income raised by $20,000. This is the recorded case. The risk is 39.8%, below
          the cut-off of 50%.
  - user: /open A0001
    assertions:
    - intent:
      - open
    - decision: high
    - risk:
        value: 0.876165
        tolerance: 0.0005
    - parts:
      - case: A0001
        hypothetical: false
    - bot_uttered:
        text: 'Opened case A0001, Maria López. It is high risk: 87.6%, above the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.876165
        tolerance: 0.0005
    - reasons:
      - number of credit inquiries in the last months
      - income
      - MonthsSinceLate
    - parts:
      - case: A0001
        hypothetical: false
    - bot_uttered:
        text: This case was assessed as high risk because the information on number of credit inquiries in the last
          months was bad and the yearly income was bad ($18,700), although the months since the last late payment
          was good (55 months). The risk is 87.6%, above the cut-off of 50%.
