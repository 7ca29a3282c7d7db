policy: 1
decided_on: decided
dictionary: more.csv
recorded:
  column: result
  declined:
  - D
  - DECL
  other: withdrawn
  reason: why
  reason_texts:
    U1: The documents could not be verified
versions:
- name: card
  from: '2024-01-01'
  model: card.json
  approve_from: 437
  refer_from: 382
  rules:
  - name: young
    when: age < 21
    outcome: declined
    code: P1
    text: You are under our minimum age
- name: booster
  from: '2024-06-01'
  model: booster.json
  approve_up_to: 0.5
  rules:
  - name: young
    when: age < 21
    outcome: declined
    code: P1
    text: You are under our minimum age
  - name: stretched
    when: burden > 7
    outcome: declined
    code: 2
    text: Debts are too high
  - name: flagged
    when: fraud == 'yes'
    outcome: declined
    code: P3
    text: A check has failed
- name: tree
  from: '2024-10-01'
  model: tree.json
  approve_up_to: 0.45
  refer_up_to: 0.6
  rules:
  - name: young
    when: age < 21
    outcome: declined
    code: P1
    text: You are under our minimum age
  - name: stretched
    when: burden > 7
    outcome: declined
    code: 2
    text: Debts are too high
  - name: flagged
    when: fraud == 'yes'
    outcome: declined
    code: P3
    text: A check has failed
  - name: thin
    when: loan_amount > 12000 and deposit < 1000
    outcome: referred
    text: No deposit
- name: next
  model: booster.json
  approve_up_to: 0.3
