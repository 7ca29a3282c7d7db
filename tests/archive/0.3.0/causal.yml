version: 1
description: An invented mortgage policy. Its numbers come from no lender.
outcome: risk
cutoff: 0.3
variables:
  income:
    description: Yearly income before tax
    unit: $
    domain: {min: 15000, max: 215000}
    default: 52000
    aliases: [salary, earnings, earns]
    change: up
  loan:
    description: Amount borrowed
    unit: $
    domain: {min: 50000, max: 600000, step: 5000}
    default: 280000
    aliases: [borrow, loan amount, amount]
    change: down
  price:
    description: Price of the home
    unit: $
    domain: {min: 100000, max: 900000, step: 10000}
    default: 320000
    aliases: [home value, house price]
    change: fixed
  age:
    description: Age of the borrower
    unit: years
    domain: {min: 18, max: 80, step: 1}
    default: 34
    change: fixed
  history:
    description: Record of repaying earlier credit
    label: credit history
    domain: [poor, fair, good]
    default: fair
    change: up
  region:
    description: Where the home lies
    domain: {values: [coast, city, countryside]}
    default: city
    change: fixed
  debt_ratio:
    description: Yearly repayments as a share of income
    domain: {min: 0, max: 3}
    equation: 0.07 * loan / income
  loan_to_value:
    description: Loan as a share of the price
    domain: {min: 0, max: 6}
    equation: loan / price
    aliases: [ltv]
  market:
    description: How much the local housing market adds to the risk
    label: market pressure
    domain: {min: -1, max: 1}
    parents: [region]
    table: [[coast, 0.4], [city, 0], [countryside, -0.2]]
  risk:
    description: Chance of default
    domain: {min: 0, max: 1}
    # Income acts along two paths: through the debt ratio, and as a cushion. Age is safest at 45.
    equation: >-
      1 / (1 + exp(5.2 - 6 * debt_ratio - 2.5 * loan_to_value - market + income / 200000
      - (age - 45) ** 2 / 500 - (1.1 if history == "poor" else 0.4 if history == "fair" else -0.3)))
