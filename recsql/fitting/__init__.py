"""From checked ratings to fits, in scratch tables. Nothing here writes to the database."""
