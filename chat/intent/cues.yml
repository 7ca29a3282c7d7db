# English that means the same on any table. Each entry is a comma-separated list of words or phrases.
comparisons:
  ">": >-
    >, over, above, more than, greater than, higher than, larger than, bigger than, older than, longer than,
    exceeding, exceeds, exceed, in excess of, beyond, past, after, upwards of, north of, greater, later than, faster than, heavier than, taller than,
    further than, farther than, stronger than
  ">=": >-
    >=, at least, a minimum of, minimum of, greater or equal to, greater than or equal to, more than or equal to,
    equal to or greater than, equal to or above, equal to or more than, equal to or higher than, equal or greater than,
    at or above, higher than or equal to, greater or equal than, above or equal to, higher or equal to
  "<": >-
    <, under, below, less than, lower than, fewer than, smaller than, younger than, shorter than, beneath, before,
    short of, south of, earlier than, lesser than, slower than, lighter than, weaker than, closer than, cheaper than
  "<=": >-
    <=, at most, up to, a maximum of, maximum of, less or equal to, less than or equal to, lower than or equal to,
    equal to or less than, equal to or below, equal to or lower than, equal or less than, at or below, at or under,
    lower or equal to, below or equal to, within
  "!=": "!=, other than, not equal to, different from, different than, anything but"
  "=": =, ==, equal to, equivalent to, equals, equal, exactly
trailing_comparisons:
  ">=": >-
    +, plus, or more, or over, or above, or higher, or greater, or older, or longer, or up, or larger, or bigger,
    and over, and above, and up, and older, and higher, and more
  "<=": >-
    or less, or fewer, or under, or below, or lower, or younger, or shorter, or smaller, and under, and below,
    and younger, and lower, and less
up: >-
  increase, raise, add, boost, bump, up, grow, grew, rise, rose, gain, higher, more, larger, bigger, greater, older,
  longer, extend, lengthen, extra, additional, another, further, lift, elevate, jump, climb, augment, plus, hike, tack
down: >-
  decrease, reduce, reduction, lower, drop, cut, down, less, fewer, smaller, younger, shorter, sooner, subtract, minus, lose,
  lost, shorten, fall, fell, decline, shrink, shrank, trim, slash, eliminate, remove, deduct, off, shave, knock, lessen,
  diminish, shed, cheaper, away
comparatives: higher, more, larger, bigger, greater, older, longer, extra, additional, lower, less, fewer, smaller, younger, shorter, sooner, cheaper, off, increase, decrease, reduction, drop, rise, raise, cut
fillers: >-
  a, an, the, of, is, are, was, were, be, been, being, at, about, around, only, just, value, values, level, levels,
  that, their, his, her, its, your, my, our, s, points, point, units, unit, times, total, score, set, as, ":", currently, like, say
stop_words: >-
  a, an, the, of, is, are, was, were, be, been, has, have, had, in, on, at, to, for, with, by, or, and, s, whether, if,
  that, this, their, his, her, its, your, my, our, as, from, per, it, does, do, did, there, ever, any
negations: not, no, never, without, non, lack, lacks, lacking, lacked, none, neither, nor, zero, lose, lost, loses, stop, stops, stopped, quit, quits, nobody, dropping, removing, remove
groups: >-
  people, persons, patients, applicants, individuals, folks, customers, clients, cases, rows, records, instances,
  samples, points, datapoints, entries, those, ones, anyone, anybody, everyone, everybody, someone, somebody, borrowers,
  users, subjects, participants, applications, loans, candidates, employees, workers, staff, members, population, group,
  cohort, adults, women, men, females, males, observations, accounts, defendants, offenders, profiles, among, amongst
whole_table: data, dataset, table, overall, everyone, everybody, whole, entire, all, every, each, general, globally, global, generally, across, model, typically, usually, predictions, average
attachments: >-
  with, who, whose, that, where, which, having, without, aged, in, from, of, on, at, under, over, above, below, older,
  younger, between, whom, for, not
supposing: >-
  if, suppose, supposing, imagine, assume, assuming, pretend, hypothetically, hypothetical, instead, set, change, changed,
  changing, make, switch, switched, turn, try, say, were, had, scenario, simulate, event, became, become
turning_verbs: were, was, had, became, become, got, went, took, moved, switched, changed, started, stopped, all, suddenly, instead, would, did
one_case: he, she, him, her, his, hers, this, current, here, my, me, guy, lady
case_nouns: >-
  case, patient, applicant, application, id, point, datapoint, row, record, instance, sample, person, customer, client,
  ref, caller, individual, subject, entry, borrower, employee, candidate, number, no, nr, "#", index, user, account, file, defendant, participant, profile, item, observation
people: applicant, patient, person, customer, client, borrower, employee, candidate
model_nouns: features, feature, predictors, predictor, variables, inputs, columns, attributes, measurements
auxiliaries: is, was, were, had, has, have, does, did, got, gets, would, will, became, becomes, stops, stopped, starts, started
ranked_nouns: features, feature, factors, factor, reasons, reason, things, variables, drivers, inputs, attributes, columns, predictors, findings, characteristics, causes, influences, parts, aspects, contributors, indicators, criteria, determinants, elements, traits
ranking: top, most, main, biggest, largest, first, best, key, strongest, leading, major, primary, important, greatest, highest, principal, riskiest, safest
excluding: not, without, except, excluding, exclude, besides, apart, aside, other than, keep, keeping, leave, leaving, cannot, ignore, ignoring, no, fixed
risky: high risk, risky, declined, decline, rejected, reject, denied, deny, refused, turned down, bad, negative, ineligible, fail, failed, flagged, worrying, against, unfavourable, unfavorable
safe: low risk, safe, approved, approve, approval, accepted, accept, good, positive, eligible, pass, passed, qualify, granted, reassuring, favourable, favorable
really: actually, actual, really, truly, true, in fact, real, truth, labelled, labeled
corrections: no, sorry, oops, meant, mean, actually, rather, typo, instead, wait, correction, scratch
question_starts: >-
  what, whats, why, how, which, who, is, are, was, does, do, did, can, could, would, will, should, tell, show, give,
  explain, list, describe, display, say, let, please, whether, where, predict, compare, also, then
contesting: wrong, incorrect, mistake, error, outdated, review, appeal, human, contest, dispute, disputes, right
as_recorded: original, originally, recorded
subjects: i, he, she, they, we, it, this, that, the, there, his, her, their, my
# Each line holds words that people use for one thing.
synonyms:
  - age, old, older, young, younger, aged, elderly
  - income, salary, earn, earnings, wage, earner
  - amount, borrow, sum, size
  - duration, term, length, long, period, longer, shorter
  - woman, women, female, lady, ladies, girl
  - man, men, male, guy, gentleman, boy
  - sex, gender
  - home, house, housing, residence, dwelling
  - job, employment, employed, employer, work, occupation
  - unemployed, jobless
  - dependent, dependant, child, children, kid
  - married, marriage, marital, wed, spouse
  - prior, previous, earlier, past
  - crime, offence, offense, conviction, criminal, priors
  - jail, prison
  - charge, bill, price, cost, fee
  - car, vehicle
  - telephone, phone, landline
  - own, owner, ownership
  - rent, renter, tenant
  - smoke, smoker
  - inquiry, enquiry
  - graduate, degree
# A word for a whole column whose name holds only one of its values.
broader:
  sex: man, woman
opposites:
  - [woman, man]
  - [married, single]
  - [unemployed, employed]
# Verbs that stand for a column only where a number follows.
number_verbs:
  income: make, makes, made, making, paid, raise
  amount: take, takes, took, taking, ask, asks, asked, get, gets, want, wants, need, needs
# The words of these lists may also be, or stand for, words in a column's name.
unreserved:
  # What the rows of some table are. Each may also be a word in a column's name.
  row_nouns: >-
    claim, claimant, tenant, renter, student, pupil, driver, passenger, player, subscriber, shopper, buyer, guest, resident,
    inmate, prisoner, parolee, offender, suspect, worker, trainee, member, donor, owner, holder, cardholder, policyholder,
    debtor, consumer, respondent, senior, household, company, firm, transaction, order, booking, shipment, invoice, ticket, machine
  protected: >-
    bias, biased, discriminate, discrimination, discriminating, racist, sexist, ageist, fair, unfair, race, religion, ethnicity,
    gender, sex, women, woman, men, man, age, nationality, disability, black, female, male, old, young, foreign, pregnant
  comparing: than, versus, compare, compared, comparison, differ, differs, different, difference, differences, differently, not, but, instead, unlike, while, whereas, against, yet, side, contrast, apart, separates
  # Words that make a label likelier, where its request lacks nothing.
  hints:
    count: how many, headcount
    statistic: average, median, mean, maximum, minimum
    effect: impact, influence, affect, role
    decision: probability, likelihood, possibility, chances, odds, how likely, how probable
  rates:
    year: annual, yearly, per year
    month: monthly, per month
    week: weekly, per week
    day: daily, per day
  extremes:
    riskiest: riskiest, most risky, most at risk, highest risk
    safest: safest, least risky, lowest risk
  terms:
    cutoff: cutoff, cut off, threshold
    reference: reference, baseline, typical case
    logit: logit, logits, log odds
    share: share, shares, contribution
    concept: concept, concepts
    auc: auc, roc
    accuracy: accuracy
    precision: precision
    recall: recall, sensitivity
    edge: edge, edges, support, supports, attack, attacks
    risk: risk, score, probability
  # Small words that tell one reading from another.
  adding: and also, and then, along with, well as, COMMA and, COMMA plus
  before_a_case: before, for, did, does, will, would, can, could, should, believe, think, why, on, open, up, load, next, versus, gave, give, see, show, explain
  choosing: the, option, number, please, choice, plan, do, try, apply, take, use, go, with, ok, let, lets
  conjunctions: and, also, then, but, plus
  context_starts: if, when, for, given, among, suppose, assuming, in, on, with, after, based, to
  continuing: is, are, was, who, also, then, do, did, does, will
  defining: mean, means, meaning, define, explain
  describing: with, who, over, under, that, whose, aged
  determiners: this, that, which, the, last, next, another, each, no, any
  falsifying: wrong, incorrect, absent, gone, removed
  fetching: pull, look, bring, open, call
  gaps: missing, blank, empty, unrecorded
  going_on: and, about, make, try, or, now, then, ok
  hedging: maybe, perhaps, now, ok, okay, so, hmm, even, use, using, put
  judgements: bad, good, negative, positive, worrying, reassuring, against
  light_verbs: takes, take, uses, use, gets, got
  moving: went, go, goes, bump, bumped, moved, brought
  moving_on: next, another, other, else, different, random, skip, new, previous, back, done, not
  new: new, enter
  not_in_a_profile: if, suppose, where, wrong, incorrect
  of_a_person: he, she, person, is, was, were, are, s
  objecting: disagree, disagrees, object, objects, complaint, complain, escalate, manager, supervisor, contested, disputed, unfair, true, person
  on_top: another, further, extra, additional, again, also, too
  only: only, just, solely
  owners: his, her, their, my, from, about
  pay_changes: raise, pay raise, pay rise, pay cut, pay increase
  previous: previous, back
  pronouns: that, it, this, thats
  seeing: see, show, view, display
  setting: set, switch, switched, switching, change their, changing their, changed their
  staying: fixed, stay, stays, cannot, unchanged
  superlatives: most, highest, lowest, least, fewest, best, worst, riskiest, safest
  supposing_that: would that, does that, will that, if it was, if it were, if that, if so
  surely_supposing: if, suppose, imagine, assume, pretend, were, assuming, supposing
  that_one: it, that, him, her
  the_one: single most
  the_rest: not, the rest, the others, everyone else
  versus: than, versus, compare, compared
  whole_case: case, applicant, risk, loan, application, decision, patient, person
  wishes: like to, i need the, i want the, want to, wonder, wondering, curious, please
