version: 1
test_cases:
- test_case: recorded
  steps:
  - user: /open A0003
    assertions:
    - intent:
      - open
    - decision: high
    - risk:
        value: 0.526146
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: 'Opened case A0003, Ann Lee. It is high risk: 52.6%, above the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.526146
        tolerance: 0.0005
    - reasons:
      - grade
      - MonthsSinceLate
      - age
      - income
      - number of credit inquiries
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: This case was assessed as high risk because the bureau grade was bad (poor), the months since the
          last late payment was bad (10 months), the age was bad (22 years) and the yearly income was bad ($50,900),
          although the information on number of credit inquiries was good. The risk is 52.6%, above the cut-off
          of 50%.
  - user: /why 1
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.526146
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: Because in this case, the bureau grade was poor. That raised the risk, compared with the average case.
          With the most common, “good”, the risk would be 22.6% rather than 52.6%.
  - user: /what_if income+=20000
    assertions:
    - intent:
      - what_if
    - decision: low
    - risk:
        value: 0.428255
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: true
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          The risk would fall from 52.6% to 42.8%, below the cut-off of 50%: now low risk. The yearly income goes from $50,900 to $70,900.
          This is the model's estimate and no promise: a new application is assessed afresh.
  - user: /why top 3
    assertions:
    - intent:
      - why
    - decision: low
    - risk:
        value: 0.428255
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: true
    - bot_uttered:
        text: |-
          Hypothetical (yearly income: $70,900).
          The main reasons that this case was assessed as low risk (42.8%, below the cut-off of 50%), compared with the average case:
          1. Number of credit inquiries in the last 6 months: 0 (at the usual 1, the risk would be 54.1%)
          2. Housing: owned (with the most common, “with family”, the risk would be 52.5%)
          3. Loan amount: $23,000 (at the usual $31,000, the risk would be 50.8%)
  - user: /undo
    assertions:
    - intent:
      - undo
    - decision: high
    - risk:
        value: 0.526146
        tolerance: 0.0005
    - parts:
      - case: A0003
        hypothetical: false
    - bot_uttered:
        text: Took back the yearly income raised by $20,000. This is the recorded case. The risk is 52.6%, above
          the cut-off of 50%.
  - user: /open A0001
    assertions:
    - intent:
      - open
    - decision: high
    - risk:
        value: 0.852379
        tolerance: 0.0005
    - parts:
      - case: A0001
        hypothetical: false
    - bot_uttered:
        text: 'Opened case A0001, Maria López. It is high risk: 85.2%, above the cut-off of 50%.'
  - user: /why
    assertions:
    - intent:
      - why
    - decision: high
    - risk:
        value: 0.852379
        tolerance: 0.0005
    - reasons:
      - number of credit inquiries
      - grade
      - MonthsSinceLate
    - parts:
      - case: A0001
        hypothetical: false
    - bot_uttered:
        text: This case was assessed as high risk because the information on number of credit inquiries was bad
          and the bureau grade was bad (poor), although the months since the last late payment was good (55 months).
          The risk is 85.2%, above the cut-off of 50%.
