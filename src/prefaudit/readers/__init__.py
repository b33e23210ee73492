"""People's files in, a vote log out."""
