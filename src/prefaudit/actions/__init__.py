"""What to do after an audit: a scorecard for each annotator, and the pairs that deserve another look."""
