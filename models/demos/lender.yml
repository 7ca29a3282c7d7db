# An invented lender. The applicants and their repayment are those of the `loans` demo. Invented are the versions, the
# bands, the rules and all their wording, and the columns of lender.dictionary.csv. build_lender.py makes the rest.
policy: 1
decided_on: decision_date
dictionary: lender.dictionary.csv
recorded:
  column: result
  approved: [APPROVE]
  referred: [REFER]
  declined: [DECLINE]
  reason: underwriter_code
  reason_texts:
    U1: Your income could not be confirmed from the documents that you sent
    U2: Your recent bank statements show too little left over each month
versions:
  - name: spring
    from: 2025-01-01
    model: lender.spring.json
    approve_from: 470
    refer_from: 440
    rules:
      - &too_young
        name: too_young
        when: age < 21
        outcome: declined
        code: P1
        text: You are below our minimum age for a loan
      - &judgments
        name: judgments
        when: court_judgments >= 2
        outcome: declined
        code: P2
        text: You have more than one unpaid court judgment
      - &unverified
        name: unverified
        when: missing(income)
        outcome: referred
        code: P3
        text: We have no confirmed figure for your income
  - name: autumn
    from: 2025-10-01
    model: lender.autumn.json
    approve_up_to: 0.35
    refer_up_to: 0.5
    rules: &current
      - *too_young
      - *judgments
      - *unverified
      - name: stretched
        when: payment_share > 20
        if_missing: pass
        outcome: declined
        code: P4
        text: The monthly payment is too high for your income
      - name: large_loan
        when: amount > 8000 and other_debtors == "none"
        outcome: referred
        code: P5
        text: The loan is a large one, with no guarantor or co-applicant
  - name: challenger
    model: loans.json
    approve_up_to: 0.4
    refer_up_to: 0.5
    rules: *current
