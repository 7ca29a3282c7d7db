# Model-written. What the parts of column names, and users' shorthand, commonly stand for.
general: >-
  abs absences, acc accounts, accts accounts, acct account, addr address, adm admission, amnt amount, amt amount, ann annual,
  app application, appl applicant, avg average, cat category, cd code, chg change, cnt count, ct count, cur current, curr current,
  cust customer, dep dependants, deps dependants, dept department, desc description, diff difference, dist distance, dob date of birth,
  dur duration, edu education, educ education, emp employment, empl employment, exp experience, ext external, fam family, flg flag,
  freq frequency, gpa grade point average, hh household, hist history, hrs hours, ht height, lang language, len length, loc location,
  lvl level, max maximum, med median, mgr manager, min minimum, mins minutes, mo month, mos months, mnths months, mth month, mths months,
  nbr number, num number, occ occupation, org organisation, ot overtime, pct percent, perc percent, perf performance, prev previous,
  prod product, qty quantity, res residence, sal salary, sat satisfaction, src source, stat status, std standard, svc service,
  tel telephone, temp temperature, tot total, typ type, val value, veh vehicle, ver verified, wk week, wt weight, yr year, yrs years,
  zip postcode
lending: >-
  apr interest rate, arr arrears, bal balance, bc bank card, bk bankruptcy, bkr bankruptcy, cb credit bureau, cc credit card,
  ccj county court judgment, chk checking account, cl credit line, cltv combined loan to value, coll collections, cr credit,
  cred credit, dbt debt, def default, del delinquency, delinq delinquencies late payments, delq delinquencies late payments,
  derog derogatory reports, dflt default, dpd days past due, dsr debt service ratio, dti debt to income ratio, emi monthly instalment,
  enq enquiries credit checks, fico credit score, gtr guarantor, hel home equity loan, il instalment loan, inc income,
  inq inquiries credit checks, inqs inquiries credit checks, ins insurance, inst instalment, int interest, lim limit, ln loan,
  lti loan to income, ltv loan to value, mob months on book, mort mortgage, mtg mortgage, nsf bounced payments, od overdraft,
  orig original, pmt payment, prem premium, prin principal, prncp principal, prop property, pti payment to income, pub public,
  pymnt payment, rec records, req requested, rev revolving credit card, revol revolving credit card, rt rate, sav savings,
  svgs savings, tl trade lines, txn transaction, unsec unsecured, util utilisation usage, yoe years of employment, yoj years on the job
health: >-
  af atrial fibrillation, alc alcohol, ang angina, bg blood glucose, bmi body mass index weight, bp blood pressure,
  bpm heart rate, bps blood pressure, bs blood sugar, chd coronary heart disease, chf heart failure, chol cholesterol,
  cig cigarettes, ckd kidney disease, copd lung disease, cp chest pain, creat creatinine, cvd cardiovascular disease,
  dbp diastolic blood pressure, dia diastolic, diab diabetes, diag diagnosis, dm2 diabetes, dx diagnosis, ecg electrocardiogram ecg,
  ef ejection fraction, egfr kidney function, ekg electrocardiogram ecg, ex exercise, fbg fasting blood glucose, fbs fasting blood sugar,
  fh family history, glu glucose, gluc glucose, hb haemoglobin, hdl good cholesterol, hgb haemoglobin, hosp hospital, hr heart rate,
  htn hypertension, hx history, icu intensive care, ldl bad cholesterol, los length of stay, meds medicines, mi heart attack,
  plt platelets, preg pregnancies, rbc red blood cells, resp respiratory, rr breathing rate, rx prescriptions,
  sbp systolic blood pressure, sys systolic, trig triglycerides, wbc white blood cells
