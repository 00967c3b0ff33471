"""A linear classifier on ticket text, blended with the model's scores. `training` makes one; `learner` applies it."""
