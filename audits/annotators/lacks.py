"""What to add to a log. Audits that lack the same thing use the same words, which a report then lists once."""

ADD_GOLD = "Give each annotator 20 or more pairs whose answer no one would dispute, noted in a column named gold."
ADD_OVERLAP = "Have two or three people each vote on the same few hundred pairs."
