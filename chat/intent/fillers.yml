# What the training phrases' placeholders are filled with, besides the stand-ins that masking uses.
COLUMN: [balance, weight, tenure, rent, debt, heart rate, account age, late payments, mileage, savings, deposit, location, cholesterol level, contract length, number of claims, overdraft, schooling, job type, commute, missed classes, arrests, sleep, time served, engine size, card limit, pain score, attendance]
VALUE: [retired, a student, a homeowner, divorced, a veteran, insured, renting, vaccinated, part time, a new customer]
OUTCOME: [creditworthy, a good credit risk, a bad risk, cancer, kidney disease, churn, fraud, reoffend, readmitted, repay the loan, late, sick, quit, a relapse, drop out, high risk, approved, a claim, offend again, pay it back, fraudulent, in arrears, a fall, an accident, cancel, leave the company, go bankrupt, fail the course, a heart attack, skip bail, commit a crime, be evicted, survive, trustworthy]
CASE: [case 7, "20"]
GROUP:
  - PEOPLE with COLUMN MORE NUMBER
  - PEOPLE with a COLUMN of NUMBER
  - PEOPLE whose COLUMN is MORE NUMBER
  - PEOPLE MORE NUMBER
  - PEOPLE older than NUMBER
  - PEOPLE who are VALUE
  - PEOPLE who are not VALUE
  - VALUE PEOPLE
  - VALUE
  - PEOPLE with no COLUMN
  - PEOPLE who have COLUMN
  - PEOPLE that have MORE NUMBER COLUMN
  - PEOPLE with NUMBER or more COLUMN
  - the data points where COLUMN is equal to NUMBER
  - PEOPLE MORE NUMBER with COLUMN MORE NUMBER
  - VALUE PEOPLE whose COLUMN is between NUMBER and NUMBER
  - PEOPLE who are VALUE or have a COLUMN MORE NUMBER
  - them
PEOPLE: [people, people, patients, applicants, individuals, those, customers, folks, instances, cases, anyone, everyone]
MORE: [over, under, above, below, more than, less than, greater than, lower than, at least, at most]
CHANGE:
  - we increase COLUMN by NUMBER
  - COLUMN were decreased by NUMBER
  - the COLUMN went down NUMBER
  - the COLUMN was NUMBER
  - they were VALUE
  - we set COLUMN to NUMBER
  - they had NUMBER more COLUMN
  - they were NUMBER older
  - COLUMN is reduced by NUMBER
# Words around a request that do not change it.
openings: [please, ok, so, and, hey, can you tell me, could you please tell me, i would like to know, i was wondering, quick question, in the data, according to the model]
scopes:
  - for GROUP
  - among GROUP
  - when it comes to GROUP
  - when predicting whether GROUP have OUTCOME
  - in the data
