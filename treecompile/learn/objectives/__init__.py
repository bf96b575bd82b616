"""All that the learner knows of the target: classes or a number."""
