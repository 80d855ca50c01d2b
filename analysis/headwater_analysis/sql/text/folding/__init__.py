"""Works out the SQL that routines put together, and reads it where it runs."""
