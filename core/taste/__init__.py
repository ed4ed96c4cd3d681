"""From a listener's answers to a personal metric: records, learners and question selection."""
