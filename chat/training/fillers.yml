# What the phrases' placeholders stand for. COLUMN, LABEL (never marked), QUANTITY, NUMBER, STEP, VALUE and ID come from an invented table, and TERM from the glossary.
# Brackets are marks, as in the calls. A `<role>` after a placeholder marks it; a NUMBER belongs to the QUANTITY beside it.
OUTCOME: [creditworthy, a good credit risk, a bad risk, cancer, kidney disease, churn, fraud, reoffend, readmitted, repay the loan, late, sick, quit, a relapse, drop out, high risk, low risk, approved, declined, rejected, eligible, default, a claim, offend again, pay it back, fraudulent, in arrears, a fall, an accident, cancel, leave the company, go bankrupt, fail the course, a heart attack, skip bail, commit a crime, be evicted, survive, trustworthy]
CASE: [case ID, case ID, ID, id ID, applicant ID, patient ID, data point ID, person ID, row ID, "#ID", customer ID, instance ID, the person with id ID, id number ID]
GROUP:
  - PEOPLE with QUANTITY BOUND
  - PEOPLE with QUANTITY BOUND
  - PEOPLE with a QUANTITY of NUMBER<=>
  - PEOPLE whose QUANTITY is BOUND
  - PEOPLE who are VALUE<=>
  - PEOPLE who are not VALUE<!=>
  - VALUE<=> PEOPLE
  - PEOPLE that have BOUND QUANTITY
  - PEOPLE with NUMBER<>=> or more QUANTITY
  - PEOPLE with a QUANTITY of NUMBER<<=> or less
  - the data points where QUANTITY is equal to NUMBER<=>
  - PEOPLE with QUANTITY BOUND and ALSO QUANTITY BOUND
  - PEOPLE with QUANTITY BOUND or ALSO QUANTITY BOUND
  - PEOPLE whose QUANTITY is BOUND and whose ALSO QUANTITY is BOUND
  - VALUE<=> PEOPLE whose QUANTITY is between NUMBER<>=> and NUMBER<<=>
  - PEOPLE with QUANTITY between NUMBER<>=> and NUMBER<<=>
  - PEOPLE who are VALUE<=> or have a QUANTITY BOUND
  - PEOPLE who are VALUE<=> and have a QUANTITY BOUND
PEOPLE: [people, people, patients, applicants, individuals, those, customers, folks, instances, cases, anyone, everyone, someone, a person]
BOUND:
  - over NUMBER<>>
  - above NUMBER<>>
  - more than NUMBER<>>
  - greater than NUMBER<>>
  - higher than NUMBER<>>
  - "> NUMBER<>>"
  - exceeding NUMBER<>>
  - under NUMBER<<>
  - below NUMBER<<>
  - less than NUMBER<<>
  - lower than NUMBER<<>
  - "< NUMBER<<>"
  - at least NUMBER<>=>
  - no less than NUMBER<>=>
  - greater than or equal to NUMBER<>=>
  - at most NUMBER<<=>
  - no more than NUMBER<<=>
  - less than or equal to NUMBER<<=>
  - not equal to NUMBER<!=>
CHANGE:
  - we increase QUANTITY by STEP<up>
  - we raised their QUANTITY by STEP<up>
  - QUANTITY were decreased by STEP<down>
  - the QUANTITY went down STEP<down>
  - we subtract STEP<down> from the QUANTITY
  - the QUANTITY was NUMBER<set>
  - the QUANTITY was NUMBER<set> instead of NUMBER<old>
  - the QUANTITY went from NUMBER<old> to NUMBER<set>
  - they were VALUE<set>
  - we set QUANTITY to NUMBER<set>
  - they had STEP<up> more QUANTITY
  - they had STEP<down> less QUANTITY
  - QUANTITY is reduced by STEP<down>
  - QUANTITY is reduced to NUMBER<set>
  - QUANTITY goes up by STEP<up> and ALSO QUANTITY goes down by STEP<down>
  - the QUANTITY was NUMBER<set> and the ALSO QUANTITY was NUMBER<set>
# Words around a request that do not change it.
openings: [please, ok, so, and, hey, right, "ok so", um, can you tell me, could you please tell me, i would like to know, i was wondering, quick question, according to the model]
scopes:
  - for GROUP
  - among GROUP
  - when it comes to GROUP
  - when predicting whether GROUP have OUTCOME
  - in the data
after_a_recital:
  - "{why.top} which things weigh most here?"
  - "{why.top} What are the key factors"
  - "{why.top} list the features that count most for this person"
  - "{why} why?"
  - "{why} explain the result please"
  - "{why} Give the reasons for the outcome"
  - "{why} how do you reach that verdict?"
  - "{recourse} What would have to be different?"
  - "{recourse} how could this be turned around"
  - "{path} show me the whole argument"
