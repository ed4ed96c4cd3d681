"""From raw feature vectors to distances: the default metric and its adaptation to a library."""
