"""Reading the tags of every supported container into one set of fields."""
